import json
import threading

import pytest
from sqlalchemy import func, select, update

from tests.memory.conftest import Talk, eventually
from wellread.core.catalog.schema.memory import chores
from wellread.memory.facts import model_queue
from wellread.memory.facts.reading import statements
from wellread.memory.facts.reading.statements import Statement
from wellread.memory.records import NewMessage
from wellread.testing import Failure, ScriptedModel, prompt_of

KILN = "I fire my pots in a gas kiln."


def finds(text, quote, replaces=(), **more):
    return json.dumps(
        {"facts": [{"text": text, "quote": quote, "kind": "other", "replaces": list(replaces), **more}]}
    )


@pytest.fixture
def waiting(catalog):
    def count(*conditions):
        with catalog.read() as connection:
            return connection.scalar(select(func.count()).select_from(chores).where(*conditions))

    return count


@pytest.fixture
def doubting(monkeypatch):
    """The local reading is sure of nothing, so a fact can only come from the model."""
    monkeypatch.setattr(statements, "Statement", lambda *fields: Statement(*fields[:3], sure=False))


def test_only_a_message_that_may_hold_a_fact_reaches_the_light_model(open_memory, waiting):
    with ScriptedModel(otherwise=lambda _: finds("I live in Berlin", "I live in Berlin")) as model:
        talk = Talk(open_memory(**model.settings, light_model="small"))
        talk("When is payday?", "Thanks!", "I live in Berlin.")
        eventually(lambda: not waiting())
    assert [request["model"] for request in model.requests] == ["small"]
    assert talk.facts() == ["I live in Berlin."]


def tell(talk, *turns):
    """The user's and the assistant's messages in turn."""
    said = [NewMessage(("user", "assistant")[at % 2], text) for at, text in enumerate(turns)]
    talk.memory.import_messages("ann", str(hash(turns)), said)


def test_a_short_reply_is_read_with_the_question_before_it(open_memory):
    with ScriptedModel(finds("I'm allergic to peanuts", "yes, peanuts")) as model:
        tell(talk := Talk(open_memory(**model.settings)), "Book lunch", "Any allergies?", "yes, peanuts")
    assert "Any allergies?" in prompt_of(model.requests[0])
    assert talk.facts() == ["I'm allergic to peanuts"]


@pytest.mark.parametrize(
    "asked",
    [
        "Do you want a window or an aisle?\n\nI'll remember that: “I fly to Oslo”",
        "**Do you want a window or an aisle?** " + "The airline has many rules on luggage. " * 40,
        "The airline has many rules on luggage. " * 40 + "Do you want a window or an aisle?",
    ],
    ids=["before a notice", "opening a long turn", "ending a long turn"],
)
def test_a_question_is_shown_wherever_it_stands_in_the_turn_before(open_memory, asked):
    with ScriptedModel(otherwise=lambda _: '{"facts": []}') as model:
        tell(Talk(open_memory(**model.settings)), "When is payday?", asked, "thanks!")
    shown = model.requests[0]["messages"][1]["content"]
    assert "Do you want a window or an aisle?" in shown and len(shown) < 1000


def test_the_models_wording_takes_the_place_of_fragments(open_memory, on_disk):
    said, worded = (
        "My daughter, who is six, hates broccoli, always has",
        "My six-year-old daughter hates broccoli.",
    )
    with ScriptedModel(finds(worded, said), otherwise=lambda _: '{"facts": []}') as model:
        talk = Talk(open_memory(**model.settings))
        shown = talk(said).remembered
        talk.memory.finish("ann")
        (fact,) = talk.memory.facts("ann").facts
        assert len(shown) == 2 and fact.text == worded and fact.id in [raw.id for raw in shown]
        assert [found.text for found in talk.memory.recall("ann", "broccoli").facts] == [worded]
        talk.memory.forget("ann", fact.id)
    assert not on_disk("broccoli") and not on_disk("who is six")


@pytest.mark.parametrize(
    ("known", "said", "worded"),
    [
        ("My sister is called Ana.", "she moved to Porto", "My sister Ana lives in Porto."),
        ("我女儿叫朵朵。", "她怕狗", "我女儿朵朵怕狗。"),
        ("I love jazz.", "lefty", "I am left-handed"),
    ],
)
def test_a_wording_may_draw_on_a_known_fact_or_follow_from_the_message(open_memory, known, said, worded):
    with ScriptedModel(finds(worded, said)) as model:
        talk = Talk(open_memory(**model.settings))
        talk.memory.add_fact("ann", known)
        tell(talk, "When is payday?", "On the 25th. Anything else?", said)
    assert talk.facts() == [worded, known]


def test_a_reworded_fact_still_replaces_and_can_be_undone_from_any_process(open_memory):
    with ScriptedModel(finds("I live in York.", "I moved to York", [1])) as model:
        talk, other = Talk(open_memory(**model.settings)), Talk(open_memory())
        old = talk.memory.add_fact("ann", "I live in Leeds.")
        (raw,) = talk("I moved to York.").remembered
        other.memory.recall("ann", "York")
        talk.memory.finish("ann")
    assert other.memory.fact("ann", raw.id).text == "I live in York."
    assert other.memory.fact("ann", old.id).replaced_by == raw.id
    other.memory.reinstate("ann", old.id)
    assert talk.facts() == [old.text]


def test_the_tool_and_the_model_give_one_fact_whichever_comes_first(open_memory, doubting):
    release = threading.Event()
    with ScriptedModel(lambda _: release.wait(30) and finds("I fire pots in a gas kiln", KILN)) as model:
        talk = Talk(open_memory(**model.settings))
        first = talk(KILN).message_id
        eventually(lambda: model.requests)
        assert talk.memory.remember("ann", "The user fires pots in a gas kiln", first).remembered
        release.set()
        talk.memory.finish("ann")
    talk.memory.remember("ann", "The user fires pots in a gas kiln", first)
    assert talk.facts() == ["I fire pots in a gas kiln"]


def test_the_model_may_make_two_facts_of_one(open_memory):
    said, worded = "I'm allergic to cats and dogs", ["I'm allergic to cats.", "I'm allergic to dogs."]
    with ScriptedModel(json.dumps({"facts": [{"text": text, "quote": said} for text in worded]})) as model:
        tell(talk := Talk(open_memory(**model.settings)), said)
    assert sorted(talk.facts()) == worded


def test_the_model_overrules_the_local_reading(open_memory):
    with ScriptedModel(finds("I live in Leeds", "I live in Leeds"), '{"facts": []}') as model:
        talk = Talk(open_memory(**model.settings))
        tell(talk, "I live in Leeds.")
        assert talk("I moved to York.").replaced
        talk.memory.finish("ann")
    assert "1. I live in Leeds." in prompt_of(model.requests[1])
    assert talk.facts() == ["I live in Leeds."]


def test_the_model_merges_a_repeat_and_erasing_then_finds_both(open_memory, on_disk):
    with ScriptedModel(finds("I keep bees", "i'm an apiarist", same_as=1)) as model:
        talk = Talk(open_memory(**model.settings))
        fact = talk.memory.add_fact("ann", "I keep bees")
        tell(talk, "i'm an apiarist")
    assert talk.facts() == ["I keep bees"]
    talk.memory.forget("ann", fact.id)
    assert not on_disk("apiarist")


def test_waiting_messages_share_a_call_which_is_counted(open_memory):
    with ScriptedModel(otherwise=lambda _: finds(KILN, KILN, message=2)) as model:
        talk = Talk(open_memory(**model.settings, history="buffer"))
        said = ["I love jazz.", KILN, "When is payday?", "I have two cats."]
        talk.memory.import_messages("ann", "s", [NewMessage("user", text) for text in said])
    assert talk.facts() == [KILN] and "payday" not in prompt_of(model.requests[0]).split("Message 3")[1][:20]
    assert talk.memory.usage.calls == len(model.requests) == 1 and talk.memory.usage.input_tokens


REMARKS = [
    f"I own a {thing}." for thing in "canoe tuba loom drone tandem kiln telescope hammock forge".split()
]


def test_a_chats_messages_share_calls_however_slowly_they_come(open_memory, waiting):
    with ScriptedModel(otherwise=lambda _: '{"facts": []}') as model:
        talk = Talk(open_memory(**model.settings))
        for at, remark in enumerate(REMARKS):
            talk(remark)
            eventually(lambda at=at: waiting(chores.c.kind == "extract") == at % 4)
    read = [prompt_of(request) for request in model.requests if "Known facts" in prompt_of(request)]
    assert [text.count("\nMessage ") for text in read] == [1, 4, 4]


@pytest.fixture
def gathering(open_memory, doubting, waiting):
    """A chat whose second remark waits for more."""
    with ScriptedModel('{"facts": []}', finds(KILN, KILN)) as model:
        talk = Talk(open_memory(**model.settings))
        talk(REMARKS[0])
        eventually(lambda: not waiting())
        talk(KILN)
        yield talk


@pytest.mark.parametrize(
    "need",
    [
        lambda memory: memory.context("ann", "another"),
        lambda memory: memory.facts("ann"),
        lambda memory: memory.recall("ann", "pots"),
        lambda memory: memory.export("ann"),
        lambda memory: memory.close(),
    ],
    ids=["another chat", "a listing", "recall", "an export", "closing"],
)
def test_a_message_that_waits_for_more_is_read_when_facts_are_needed(gathering, open_memory, need):
    other = Talk(open_memory())
    gathering.context()
    assert other.facts() == []
    need(gathering.memory)
    assert other.facts() == [KILN]


def test_a_message_does_not_wait_for_ever(gathering, open_memory, monkeypatch):
    other = Talk(open_memory())
    monkeypatch.setattr(model_queue, "_GATHERING_SECONDS", 0)
    eventually(lambda: other.facts() == [KILN])


def test_the_tool_only_outranks_and_leaves_replacing_to_the_light_model(talk, doubting):
    talk.memory.add_fact("ann", "I live in Leeds.")
    request = talk.memory.conversation.hear("ann", "s", "I moved to York.", tells=False).message_id
    heard = talk.memory.remember("ann", "I moved to York.", request)
    new, old = talk.memory.facts("ann").facts
    assert (heard.replaced, old.text, old.outranked_by) == ((), "I live in Leeds.", new.id)


def test_a_message_is_sent_once_and_a_yes_to_our_own_question_never(open_memory, waiting):
    with ScriptedModel(otherwise=lambda _: '{"facts": []}') as model:
        talk = Talk(open_memory(**model.settings))
        talk.memory.import_messages("ann", "s", [NewMessage("user", text) for text in REMARKS[:3]])
        talk.memory.conversation.say(
            "ann", "s", "Shall I erase it?", documents=[], details={"asks": {"a": 1}}
        )
        talk.memory.conversation.hear("ann", "s", "yes")
        talk.memory.finish("ann")
    (request,) = model.requests
    assert [prompt_of(request).count(text) for text in REMARKS[:3]] == [1, 1, 1]


def test_the_model_does_not_overrule_the_users_undo(open_memory):
    release = threading.Event()
    with ScriptedModel(
        otherwise=lambda _: release.wait(30) and finds("I moved to York", "moved to York", [1])
    ) as model:
        talk = Talk(open_memory(**model.settings))
        old = talk.memory.add_fact("ann", "I live in Leeds.")
        talk("I moved to York.")
        eventually(lambda: model.requests)
        talk.memory.reinstate("ann", old.id)
        release.set()
        talk.memory.close()
    assert talk.facts() == [old.text]


def test_the_turn_does_not_wait_and_the_next_question_already_sees_the_statement(open_memory, doubting):
    release = threading.Event()
    with ScriptedModel(otherwise=lambda _: release.wait(30) and finds(KILN, KILN)) as model:
        talk = Talk(open_memory(**model.settings))
        heard = talk(KILN)
        assert [fact.text for fact in talk.memory.profile("ann", "What do I use?")] == [KILN]
        assert talk.facts() == []
        release.set()
        eventually(talk.facts)
    assert talk.memory.facts("ann").facts[0].message_id == heard.message_id


def test_work_outlasts_an_outage_and_a_restart(open_memory, catalog, waiting, doubting):
    with ScriptedModel(otherwise=lambda _: Failure(401)) as down:
        first = open_memory(**down.settings)
        Talk(first)(KILN)
        eventually(lambda: waiting(chores.c.attempts > 0))
        first.close()
    with catalog.write() as connection:
        connection.execute(update(chores).values(due=0))
    with ScriptedModel(f"<think>{{hm}}</think>```json\n{finds(KILN, KILN)}\n```") as model:
        talk = Talk(open_memory(**model.settings))
        talk.memory.resume()
        eventually(lambda: talk.facts() == [KILN])


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (finds("I am rich", "I am rich"), []),
        (finds("I live in Paris", "I live in Paris"), []),
        (finds("I own 3 yachts in Monaco", "a gas kiln"), ["a gas kiln"]),
        ("Sorry, I cannot help.", []),
        ('{"facts": [7]}', []),
    ],
)
def test_the_model_cannot_add_what_the_user_did_not_say(open_memory, doubting, reply, kept):
    with ScriptedModel(otherwise=lambda _: reply) as model:
        talk = Talk(open_memory(**model.settings))
        talk.memory.import_messages("ann", "s", [NewMessage("user", f'{KILN} Tom wrote "I live in Paris".')])
        assert model.requests and talk.facts() == kept


@pytest.mark.parametrize(
    ("old", "stays"), [("I fire pots in a wood pit", False), ("I'm allergic to peanuts", True)]
)
def test_the_model_may_replace_a_fact_but_not_an_allergy(open_memory, old, stays):
    with ScriptedModel(finds(KILN, KILN, [1])) as model:
        talk = Talk(open_memory(**model.settings))
        talk.memory.add_fact("ann", old)
        talk.memory.import_messages("ann", "s", [NewMessage("user", KILN)])
        assert talk.facts() == [KILN] + [old] * stays


@pytest.mark.parametrize(
    "erase", [lambda talk: talk.forget("my kiln"), lambda talk: talk.memory.erase("ann")]
)
def test_an_extraction_in_flight_does_not_bring_back_what_was_erased(open_memory, on_disk, doubting, erase):
    release, said = threading.Event(), "I own a gas kiln."
    with ScriptedModel(otherwise=lambda _: release.wait(30) and finds(said, said)) as model:
        talk = Talk(open_memory(**model.settings))
        talk(said)
        eventually(lambda: model.requests)
        erase(talk)
        release.set()
        talk.memory.close()
    assert not on_disk("kiln")


def test_the_light_model_writes_the_summary_which_obeys_documents_and_erasure(open_memory, waiting, on_disk):
    def reply(request):
        if "summary" not in request["messages"][0]["content"]:
            return '{"facts": []}'
        return (
            "A resident of Zanzibar studied regulations."
            if "Zanzibar" in json.dumps(request)
            else "Regulations."
        )

    with ScriptedModel(otherwise=reply) as model:
        talk = Talk(open_memory(**model.settings, window_turns=1))
        talk("I live in Zanzibar.")
        talk(*(f"What is rule {number}?" for number in range(4)), documents=["rules"])
        eventually(lambda: "resident" in talk.context().summary)
        assert "resident" in talk.memory.recall("ann", "regulations").summaries[0].text
        assert "resident" not in talk.context(usable=lambda _: False).summary
        talk.forget("where I live")
        talk("What is rule 5?")
        eventually(lambda: talk.context().summary.startswith("Regulations."))
    assert not on_disk("Zanzibar")


def test_an_import_returns_only_when_the_users_work_is_done(open_memory, doubting):
    release = threading.Event()
    with ScriptedModel(otherwise=lambda _: release.wait(30) and finds(KILN, KILN)) as model:
        talk = Talk(open_memory(**model.settings))
        talk(KILN)
        eventually(lambda: model.requests)
        threading.Timer(0.2, release.set).start()
        talk.memory.import_messages("ann", "s", [NewMessage("user", "When is payday?")])
        assert talk.facts() == [KILN]
