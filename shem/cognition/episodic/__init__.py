"""When to retrieve and encode episodic memories (Lu, Hasson and Norman 2022)."""
