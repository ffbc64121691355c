import html
import json
import re
import runpy
from pathlib import Path

import pytest

import shem
from shem import ShemError

BROWSER = runpy.run_path(Path(__file__).parents[2] / "scripts" / "build" / "screenshot.py")
TEXT = (
    "[?] Zofia, who stole the jewels, [?] fled the city. The police arrested Zofia. The state "
    'charged her. [?][?]\n\nThe jury convicted her. <img src="x.png"> <script>document.title = 1</script> '
    f"She escaped, bought a ship and hired a crew. They sailed to {'Llanfair' * 12}. [?]"
)
# The frame is as narrow as a phone, which a headless window cannot be.
PROBE = """<meta charset="utf-8"><h1>A notebook</h1><p><mark>Its own</mark></p>
<iframe width="320" srcdoc="{page}"></iframe><script>
const styles = () => [...document.querySelectorAll("body, body > h1, body > p, body > p > mark")].map(
  element => ["color", "background", "font", "margin"].map(name => getComputedStyle(element)[name])).join();
onload = () => {{
  const before = styles(), page = frames[0].document, text = page.querySelectorAll(".shem-text");
  document.body.insertAdjacentHTML("beforeend", {fragment});
  const proposals = page.querySelectorAll(".shem-text ins");
  const found = {{
    leaks: styles() != before,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    active: page.querySelectorAll("script, [src], [href]:not([href^=data])").length,
    verbs: [...page.querySelectorAll("b")].map(verb => verb.textContent),
    rows: page.querySelectorAll(".shem-event").length,
    dark: getComputedStyle(page.querySelector(".shem-story")).backgroundColor.match(/\\d+/)[0] < 128,
  }};
  page.querySelectorAll(".shem-segment").forEach(heading => heading.remove());
  proposals.forEach(proposal => proposal.replaceWith("[?]"));
  found.text = [...text].map(part => part.textContent).join("");
  document.body.textContent = JSON.stringify(found);
}};
</script>"""


@pytest.mark.parser
@pytest.mark.skipif(not BROWSER["find_chromium"](), reason="needs Chromium on PATH")
@pytest.mark.parametrize("dark", [False, True])
def test_the_page_in_a_browser(model, tmp_path, dark):
    page = shem.explain(TEXT, model)
    probe = tmp_path / "probe.html"
    probe.write_text(
        PROBE.format(page=html.escape(page.html), fragment=json.dumps(page._repr_html_())), "utf-8"
    )
    scheme = f"--blink-settings=preferredColorScheme={int(not dark)}"
    shown = BROWSER["run_chromium"](probe, "--dump-dom", scheme)
    found = json.loads(html.unescape(re.search("<body>(.*)</body>", shown)[1]))
    assert found.pop("rows") == len(found["verbs"]) == len(shem.extract(TEXT)) > 7
    assert found.pop("verbs")[:3] == ["stole", "fled", "arrested"]
    assert "".join(found.pop("text").split()) == "".join(TEXT.split())
    assert found == {"leaks": False, "overflows": False, "active": 0, "dark": dark}


@pytest.mark.parser
def test_a_text_with_no_events_is_still_shown(model):
    page = shem.explain("The sky is <blue>.", model).html
    assert "No events" in page and "&lt;blue&gt;" in page


def test_ready_made_events_show_their_frames_and_surprises(model, story):
    events = story("crime", "<Al>")
    page = shem.explain(events, model).html
    assert "&lt;Al&gt; stole jewels" in page and "<Al>" not in page and "Perhaps missing" in page
    assert all(name.replace("_", " ") in page for name in ["Theft", *model.frames(events).abstract])
    assert all(f">{surprise:.1f}<" in page for surprise in model.surprise(events))


def test_limits_and_existing_files(model, story, tmp_path):
    with pytest.raises(ShemError, match="200,000 characters"):
        shem.explain("a" * 200_001, model)
    (path := tmp_path / "page.html").write_text("mine")
    page = shem.explain(story("crime", "Zoë"), model)
    with pytest.raises(ShemError, match="already exists"):
        page.save(path)
    page.save(path, overwrite=True)
    assert path.read_text("utf-8") == page.html


@pytest.mark.parser
@pytest.mark.parametrize("count", [1, 4])
def test_each_segment_has_a_heading_even_without_events(model, count):
    text = "It was late. Zofia stole the jewels. [?] It was dark. The police arrested Zofia. It was over."
    page = shem.explain(text, model, count=count).html
    assert re.findall(r"<strong>Segment (\d)", page) == [str(n + 1) for n in range(count + 1)]
    assert f"{count + 1} segments" in page and page.count("It was") == 3
    assert all(f"strength {part.strength:.2f}" in page for part in shem.segment(text, count=count)[1:])


@pytest.mark.parser
@pytest.mark.parametrize("method", ["surprise", "reprise"])
def test_only_methods_that_read_with_the_model_are_given_it(model, method, monkeypatch):
    monkeypatch.setattr("shem.cognition.base.train", lambda *_: None)
    assert "Zofia" in shem.explain(TEXT, model, method=method, count=1).html
