import json

from tests.folders import write
from wellread import Settings
from wellread.api.evaluation.documents import evaluate
from wellread.core.progress import unwatched
from wellread.testing import Call, ScriptedModel, prompt_of

DEPOT = '''
from wellread import tool

@tool
def stock_level(part: str) -> int:
    """Units of a part in the warehouse."""
    return 41
'''


def test_eval_uses_the_homes_own_tools_and_prompts(tmp_path):
    write(tmp_path / "home/depot.py", DEPOT)
    write(tmp_path / "home/prompts/system.md", "You work at the depot.")
    write(tmp_path / "set/docs/depot.md", "The depot opens at nine.")
    case = {
        "question": "How many bolts are there?",
        "sources": [],
        "answers": ["41"],
        "tools": ["stock_level"],
    }
    write(tmp_path / "set/questions.jsonl", json.dumps(case))
    with ScriptedModel(Call("stock_level", {"part": "bolt"}), "There are 41 bolts.") as model:
        settings = Settings.load(home=tmp_path / "home", tool_modules="depot.py", **model.settings)
        assert evaluate(tmp_path / "set", settings, unwatched)["task_success"] == 1
    assert "You work at the depot." in prompt_of(model.requests[0])


def test_a_long_file_does_not_crowd_the_second_out_of_the_ranking(settings, tmp_path):
    sections = (f"# Boiler {n}\n\nBoiler {n} is serviced in week {n}." for n in range(30))
    write(tmp_path / "set/docs/boilers.md", "\n\n".join(sections))
    write(tmp_path / "set/docs/heating.md", "An engineer looks at the heating in October.")
    case = {"question": "When is the boiler serviced?", "sources": [{"source": "heating.md"}]}
    write(tmp_path / "set/questions.jsonl", json.dumps(case))
    scores = evaluate(tmp_path / "set", settings, unwatched)
    assert (scores["passages"] > 20, scores["hit@5"], scores["ndcg@10"]) == (True, 0, 0.6309)
