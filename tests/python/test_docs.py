import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/compiling.md",
        "docs/choosing.md",
        "docs/check_op.md",
        "docs/dtypes.md",
        "docs/saving.md",
        pytest.param("docs/pt2.md", marks=pytest.mark.torch),
        pytest.param("docs/pytorch.md", marks=pytest.mark.torch),
    ],
)
def test_the_sessions_in_the_docs_give_what_they_show(run_script, tmp_path, page):
    if page in ("docs/pt2.md", "docs/pytorch.md"):
        pytest.importorskip("torch")
    sessions = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    output = run_script(f"""
        import doctest, os

        os.chdir({str(tmp_path)!r})
        test = doctest.DocTestParser().get_doctest({sessions!r}, {{}}, {page!r}, None, 0)
        print(doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test))
    """)
    assert re.fullmatch(r"TestResults\(failed=0, attempted=[1-9]\d*\)\n", output), output
