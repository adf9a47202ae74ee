import json
import shutil

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from tests.serving import HANDBOOK
from wellread import Assistant, Filter
from wellread.api.cli import app
from wellread.api.evaluation.cases import read_cases
from wellread.core.catalog.schema.agent import outcomes
from wellread.core.errors import (
    ForbiddenError,
    InvalidInputError,
    ModelUnavailableError,
    NotFoundError,
    TooLargeError,
)
from wellread.core.models.local import LocalModels
from wellread.testing import ScriptedModel, prompt_of

PAYDAY, ON_THE_25TH = "When is payday?", "Salaries are paid on the 25th of each month."
REWORDED = "On which day are salaries paid?"
PRIVATE_KEY = "\n".join(
    ["-----BEGIN RSA PRIVATE KEY-----", *["QUJD" * 16] * 4, "-----END RSA PRIVATE KEY-----"]
)
LEAVE = "How much annual leave do full-time employees get?"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = shutil.copytree(HANDBOOK, tmp_path_factory.mktemp("files") / "docs")
    with Assistant(tmp_path_factory.mktemp("home")) as assistant:
        assistant.ingest(folder)
        yield assistant, folder


@pytest.fixture
def assistant(shared):
    own = shared[0]
    yield own
    for answer in own.answers.all():
        own.answers.withdraw(answer.id)
    for gap in own.agent.gaps.open():
        own.agent.gaps.dismiss(gap.id)


def counts(assistant):
    return [(gap.question, gap.count) for gap in assistant.agent.gaps.open()]


def cited(reply):
    return [citation.source for citation in reply.citations]


@pytest.mark.storage
def test_a_gap_is_answered_once_for_everybody(settings):
    with Assistant(settings=settings) as assistant:
        assistant.upload({"leave.md": b"# Annual leave\n\nFull-time employees get 25 days of annual leave."})
        for user, question in (
            ("kim", "Is there a gym?"),
            ("kim", PAYDAY),
            ("ann", REWORDED),
            (None, PAYDAY),
        ):
            assert assistant.ask(question, user=user).status == "not_found"
        assistant.agent.feedback.give(assistant.ask(LEAVE).trace, "down", answer="It is 28 now.")
        payday, *others = assistant.agent.gaps.open()
        assert (payday.question, payday.count, payday.wordings) == (PAYDAY, 3, (PAYDAY, REWORDED))
        assert {(gap.question, gap.down, gap.suggestions, gap.cited) for gap in others} == {
            ("Is there a gym?", 0, (), ()),
            (LEAVE, 1, ("It is 28 now.",), ("leave.md",)),
        }

        approved = assistant.answers.add(answer=ON_THE_25TH, gap=payday.id, author="Dana")
        assert PAYDAY not in dict(counts(assistant))
        reply = assistant.ask(REWORDED, user="lee")
        [citation] = reply.citations
        assert (reply.status, citation.document_id, citation.quote) == (
            "answered",
            approved.document_id,
            ON_THE_25TH,
        )
        assert citation.heading == f"Approved by Dana on {approved.approved_at[:10]}"
        assert ON_THE_25TH in reply.answer and citation.heading in reply.answer

        figures = assistant.agent.traces.overview(days=2)
        assert (figures.questions, figures.answered, figures.down, len(figures.days)) == (6, 2, 1, 2)
        assert {(one.source, one.count) for one in figures.cited} == {(approved.source, 1), ("leave.md", 1)}

        assistant.answers.withdraw(approved.id)
        assert assistant.ask(PAYDAY).status == "not_found"
        assert counts(assistant)[0] == (PAYDAY, 4)
        assistant.agent.gaps.dismiss(payday.id)
        assert PAYDAY not in dict(counts(assistant))


def test_either_language_gets_it_and_a_neighbouring_question_does_not(assistant):
    approved = assistant.answers.add(PAYDAY, ON_THE_25TH)
    for question in ("when is PAYDAY", "What day of the month do we get paid?", "每月几号发工资？"):
        assert cited(assistant.ask(question)) == [approved.source], question
    for question in (
        "How is overtime paid?",
        "Who do I ask about a mistake in my salary?",
        "工资怎么计算？",
    ):
        assert "25th" not in assistant.ask(question).answer, question
    assert cited(assistant.ask(LEAVE)) == ["docs/leave.md"]


def test_no_model_is_loaded_for_it_until_one_is_in_reach(assistant, monkeypatch):
    assistant.answers.add(PAYDAY, ON_THE_25TH, collection="hr")
    monkeypatch.setattr(LocalModels, "rewording", lambda *_, **__: pytest.fail("a model was loaded"))
    assert ON_THE_25TH not in assistant.ask(REWORDED, where=Filter(["default"])).answer


def test_without_its_models_only_the_very_same_question_gets_it(assistant, monkeypatch):
    def missing(*_, **__):
        raise ModelUnavailableError("the model cannot be downloaded")

    assistant.answers.add(PAYDAY, ON_THE_25TH)
    monkeypatch.setattr(LocalModels, "rewording", missing)
    assert [ON_THE_25TH in assistant.ask(one).answer for one in (PAYDAY, REWORDED)] == [True, False]


def test_a_chat_model_is_given_it_first_and_it_answers_when_the_model_is_down(assistant, monkeypatch):
    monkeypatch.setattr("wellread.core.chat.client._PAUSES", (0, 0))
    approved = assistant.answers.add(PAYDAY, ON_THE_25TH, author="Dana")
    with ScriptedModel("Salaries are paid on the 25th of each month [1].") as model:
        other = Assistant(assistant.settings.home, **model.settings)
        reply = other.ask(REWORDED)
    with other:
        assert f"[1] {approved.source}, Approved by Dana on" in prompt_of(model.requests[0])
        assert (cited(reply), reply.unverified) == ([approved.source], ())
        assert "Dana" in reply.citations[0].heading
        assert cited(other.ask(REWORDED)) == [approved.source]


def test_editing_replaces_the_text_the_author_and_the_collection(assistant):
    first = assistant.answers.add(PAYDAY, "On the 20th.")
    assert assistant.answers.add("when is payday", "On the 21st.").id == first.id
    edited = assistant.answers.edit(first.id, answer=ON_THE_25TH, author="Lee", collection="hr")
    assert [(one.id, one.author, one.collection) for one in assistant.answers.all()] == [
        (first.id, "Lee", "hr")
    ]
    assert assistant.ask(PAYDAY).citations[0].quote == ON_THE_25TH
    assert not any("21st" in hit.text for hit in assistant.search(PAYDAY))
    assistant.documents.remove(edited.document_id)
    assert assistant.answers.all() == []


def test_it_is_flagged_when_a_document_that_it_rests_on_changes(assistant, shared):
    folder = shared[1]
    (folder / "bikes.md").write_text("# Bikes\n\nThe bicycle shed has room for 30 bikes.")
    assistant.ingest(folder)
    approved = assistant.answers.add(
        "How many bikes fit in the shed?", "The shed holds 30 bikes, so come early."
    )
    assert assistant.answers.add(PAYDAY, ON_THE_25TH).rests_on == ()

    def after_ingest():
        assistant.ingest(folder)
        found = assistant.answers.get(approved.id)
        return found.stale, [(basis.source, basis.state) for basis in found.rests_on]

    (folder / "bikes.md").rename(folder / "shed.md")
    assert after_ingest() == (False, [("docs/shed.md", "unchanged")])
    assistant.answers.edit(approved.id)
    (folder / "shed.md").write_text("# Bikes\n\nThe bicycle shed has room for 45 bikes.")
    assert after_ingest() == (True, [("docs/shed.md", "changed")])
    assert not assistant.answers.edit(approved.id).stale
    (folder / "shed.md").unlink()
    assert after_ingest() == (True, [("docs/shed.md", "removed")])


def test_a_gap_outlasts_a_change_to_the_documents_that_were_searched(assistant):
    assistant.upload({"hall.md": b"# Hall\n\nThe hall is painted every spring."})
    trace = assistant.ask("Who painted the Mona Lisa?").trace
    assistant.documents.remove("hall.md")
    assert assistant.agent.traces.get(trace).withheld
    assert counts(assistant) == [("Who painted the Mona Lisa?", 1)]


def test_a_handoff_is_answered_for_its_user_and_for_the_next(assistant):
    assistant.ask(PAYDAY, user="kim", session="pay")
    handoff = assistant.ask("I want to talk to a human.", user="kim", session="pay").handoff
    approved = assistant.answers.add(answer=ON_THE_25TH, handoff=handoff)
    assert (approved.question, assistant.agent.handoffs.get(handoff).answer) == (PAYDAY, ON_THE_25TH)
    assert counts(assistant) == []
    assistant.answers.withdraw(approved.id)
    assert assistant.answers.add(handoff=handoff).answer == ON_THE_25TH


def test_what_is_personal_is_no_gap(assistant):
    assistant.ask(PAYDAY, temporary=True)
    assistant.ask("What am I allergic to?", user="bo")
    assistant.ask("I have diabetes. Is there a fridge for insulin?", user="bo")
    assistant.agent.feedback.give(assistant.ask("Hello!", user="bo").trace, "down")
    private = assistant.private_uploads("bo").collection
    assistant.upload({"lease.md": b"# Lease\n\nThe rent for the flat is 900 pounds."}, collection=private)
    reply = assistant.ask("How much is the rent for the flat?", user="bo", where=Filter([private]))
    assistant.agent.feedback.give(reply.trace, "down")
    assistant.ask("Does the lease allow cats?", user="bo", where=Filter([private]))
    assert (cited(reply), counts(assistant)) == (["lease.md"], [])
    assert "lease.md" not in str(assistant.agent.traces.overview())


@pytest.mark.parametrize("erased", ["user", "session", "message"])
def test_erasing_reaches_the_gaps(assistant, erased):
    question = f" Is there a creche for the {erased}? "
    assistant.ask(question, user="cy", session=erased)
    assert counts(assistant) == [(question.strip(), 1)]
    if erased == "user":
        assistant.erase("cy")
    elif erased == "session":
        assistant.memory.delete_session("cy", erased)
    else:
        assistant.ask("Forget what I just said.", user="cy", session=erased)
        assert assistant.ask("yes", user="cy", session=erased).erased
    with assistant.catalog.read() as connection:
        assert "creche" not in str(connection.execute(select(outcomes)).all())


@pytest.mark.parametrize(
    ("given", "error", "cause"),
    [
        ({"question": " "}, InvalidInputError, "question is empty"),
        ({"answer": ""}, InvalidInputError, "answer is empty"),
        ({"answer": "a" * 4001}, TooLargeError, "limit is 4,000"),
        ({"collection": "a/b"}, InvalidInputError, "not a collection name"),
        ({"collection": "_private.a"}, ForbiddenError, "cannot be approved"),
        ({"collections": ["hr"]}, ForbiddenError, "cannot be approved"),
        ({"sources": ["nothing.md"]}, NotFoundError, "no document"),
        ({"answer": PRIVATE_KEY}, InvalidInputError, "private key"),
        ({"gap": "nothing"}, NotFoundError, "no open gap"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(assistant, given, error, cause):
    with pytest.raises(error, match=cause):
        assistant.answers.add(**{"question": PAYDAY, "answer": ON_THE_25TH} | given)
    assert assistant.answers.all() == assistant.documents.unread() == []


def test_the_command_line(assistant, tmp_path):
    def run(*words):
        result = CliRunner().invoke(app, [*words, "--home", str(assistant.settings.home)])
        assert result.exit_code == 0, result.exception
        return json.loads(result.stdout) if "--json" in words else result.stdout

    assistant.ask(PAYDAY)
    [gap] = run("gaps", "list", "--json")["gaps"]
    assert PAYDAY in run("gaps", "list") and "answered" in run("overview")
    assert {one["status"] for one in run("trace", "--status", "not_found", "--json")["traces"]} == {
        "not_found"
    }
    own = run("answers", "add", "--gap", gap["id"], "--answer", "On the 20th.", "--json")["id"]
    run("answers", "export", str(tmp_path))
    run("answers", "edit", own, "--answer", ON_THE_25TH, "--author", "Dana", "--source", "docs/leave.md")
    assert "Dana" in run("answers", "list") and "rests on docs/leave.md" in run("answers", "list")
    run("answers", "export", str(tmp_path))
    [case] = read_cases(tmp_path / "questions.jsonl", tmp_path / "docs")
    assert (case.question, case.answers) == (PAYDAY, [ON_THE_25TH])
    run("answers", "withdraw", own)
    run("gaps", "dismiss", gap["id"])
    assert run("gaps", "list", "--json") == {"gaps": []}
