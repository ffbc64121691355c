"""The methods that come with shem. Only `registry` names them, so that each loads when it is used."""
