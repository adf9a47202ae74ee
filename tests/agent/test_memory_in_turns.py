import json
from functools import partial

import pytest

from tests.agent.test_loop import LEAVE, RIGHT, streamed
from tests.agent.tracing.test_traces import on_disk
from wellread.memory.records import NewMessage
from wellread.search.hits import Filter
from wellread.testing import Call

ALLERGY = "I'm allergic to sesame."


def listed(reply):
    return [fact.text for fact in reply.memories]


@pytest.mark.parametrize(
    "message",
    ["I'm a contractor, how much leave do I get?", "I'm a contractor. How much annual leave do I get?"],
)
def test_a_fact_beside_a_question_chooses_the_rule(handbook, kim, message):
    reply = handbook.ask(message, user=kim)
    assert [citation.quote.split()[0] for citation in reply.citations] == ["Contractors"]
    assert reply.status == "answered" and "contractor" in listed(reply)[0]


def test_a_fact_with_a_remark_is_noted_and_one_with_a_question_is_not_found(handbook, kim):
    reply = handbook.ask("I'm vegan. Best decision ever.", user=kim)
    assert (reply.status, reply.answer) == ("noted", "I'll remember that: “I'm vegan.”")
    assert handbook.ask("I live in Oslo. Who painted Guernica?", user=kim).status == "not_found"


def test_a_message_that_asks_about_the_user_and_the_documents_gets_both(handbook, kim):
    handbook.ask("My manager is Priya.", user=kim)
    reply = handbook.ask("Who did I say my manager is, and how long is parental leave?", user=kim)
    assert "Priya" in reply.answer and "parental leave" in reply.citations[0].quote
    assert listed(reply) == ["My manager is Priya."]


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        ("my girlfriend is called Noor", "stop remembering my girlfriends name"),
        ("我老公叫志强", "忘掉我老公的名字吧"),
    ],
)
def test_a_request_to_forget_finds_a_fact_in_other_words(handbook, kim, told, asked):
    handbook.ask(told, user=kim)
    reply = handbook.ask(asked, user=kim)
    assert reply.status == "needs_input" and told in reply.answer


@pytest.mark.parametrize("hint", ["What do you know about me?", "你记得我哪些事？"])
def test_the_question_that_a_fruitless_request_to_forget_suggests_works(handbook, kim, hint):
    handbook.ask(ALLERGY, user=kim)
    assert hint in handbook.ask("Forget my salary" if hint.isascii() else "忘掉我的工资", user=kim).answer
    assert ALLERGY in handbook.ask(hint, user=kim).answer


def test_a_fact_that_may_be_meant_is_shown_beside_not_found(handbook, kim):
    for told in ("my employee no. is 70412", "I play the tuba."):
        handbook.ask(told, user=kim)
    reply = handbook.ask("the insurer needs a staff number", user=kim)
    assert "70412" in reply.answer and "tuba" not in reply.answer
    assert "told me" not in handbook.ask("Who painted Guernica?", user=kim).answer


def test_a_wish_that_follows_an_answer_is_looked_up(handbook, kim):
    said = [NewMessage("user", LEAVE), NewMessage("assistant", RIGHT)]
    handbook.memory.import_messages(kim, "s", said)
    reply = handbook.ask("My wife and I also want to take parental leave.", user=kim, session="s")
    assert reply.status == "answered" and "parental leave" in reply.citations[0].quote
    assert "My wife" not in listed(reply)


def test_a_note_answers_what_the_documents_do_not(handbook, kim):
    handbook.ask("Remember that the spare key is under the cactus.", user=kim)
    handbook.ask("I'm a beekeeper.", user=kim)
    reply = handbook.ask("Where is the spare key?", user=kim)
    assert (reply.status, listed(reply)) == ("answered", ["the spare key is under the cactus."])
    assert handbook.ask("What is a beekeeper?", user=kim).status == "not_found"


def test_passing_news_is_no_fact_and_can_be_asked_for(handbook, kim):
    reply = handbook.ask("flying to Lima on june 9", user=kim)
    assert (reply.status, reply.citations, reply.memories) == ("noted", (), ())
    assert "june 9" in handbook.ask("when is my trip", user=kim).answer


def test_a_standing_fact_is_listed_for_advice_and_not_for_a_cited_answer(scripted, kim):
    assistant, _ = scripted(RIGHT, "Try a plain omelette with herbs.")
    assistant.memory.add_fact(kim, ALLERGY)
    assert listed(assistant.ask(LEAVE, user=kim)) == []
    assert listed(assistant.ask("Suggest something quick to cook.", user=kim)) == [ALLERGY]


def test_recalled_facts_that_the_answer_does_not_use_are_not_listed(scripted, kim):
    assistant, _ = scripted(Call("recall", {"query": "allergy"}), "You are allergic to sesame.")
    for text in (ALLERGY, "My desk is by the lift."):
        assistant.memory.add_fact(kim, text)
    reply = assistant.ask("What am I allergic to?", user=kim)
    assert (reply.answer, listed(reply)) == ("You are allergic to sesame.", [ALLERGY])


def test_a_misremembered_fact_is_marked_and_followed_by_the_users_words(scripted, kim):
    assistant, _ = scripted("You are allergic to peanuts.")
    assistant.memory.add_fact(kim, ALLERGY)
    reply = streamed(assistant, "What am I allergic to?", user=kim)
    told = f"You told me: “{ALLERGY}” ({reply.memories[0].since[:10]})"
    assert reply.answer == f"You are allergic to peanuts. (unverified)\n\n{told}"


@pytest.mark.parametrize("question", ["What food should I avoid?", "Is there anything I can't eat?"])
def test_advice_that_the_documents_lack_comes_from_a_health_fact(handbook, kim, question):
    handbook.ask(ALLERGY, user=kim)
    assert listed(handbook.ask(question, user=kim)) == [ALLERGY]
    assert handbook.ask("What is an allergy?", user=kim).status == "not_found"


@pytest.fixture(scope="module")
def talker(handbook):
    """A user with facts on the subjects that the documents have rules on."""
    told = ("I live in Lisbon.", "I work at Siemens.", "I'm vegetarian.", "I have a dog called Rex.")
    for text in (*told, "I drive a Corolla.", "My manager is Dana.", "我住在杭州。", "我是护士。"):
        handbook.ask(text, user="talker")
    return "talker"


@pytest.mark.parametrize(
    "question",
    [
        "How much leave do I get?",
        "Can I work from home?",
        "Can I bring my dog to the office?",
        "How do I change my address?",
        "What is my notice period?",
        "Does my manager approve expenses?",
        "Where do I park my car?",
        "Is there a vegetarian option in the canteen?",
        "What is the population of Lisbon?",
        "我有几天年假？",
        "我出差住什么酒店？",
        "公司地址在哪里？",
    ],
)
def test_a_question_for_the_documents_is_left_to_them(handbook, talker, question):
    reply = handbook.ask(question, user=talker)
    assert reply.citations or reply.status == "not_found"


def test_a_preference_comes_with_the_answer_that_it_bears_on(handbook, talker):
    assert listed(handbook.ask("What can I eat in the canteen on Friday?", user=talker)) == [
        "I'm vegetarian."
    ]
    assert listed(handbook.ask("How do I reset the VPN?", user=talker)) == []


def test_an_instruction_changes_our_own_phrases_and_promises_no_more(handbook, kim):
    assert "chat model" in handbook.ask("Keep your answers short.", user=kim).answer
    assert "原有的语言" in handbook.ask("Answer in Chinese", user=kim).answer
    assert handbook.ask("thanks!", user=kim).answer == "不客气。"
    assert handbook.ask("thanks!").answer == "You're welcome."


def test_while_memory_is_off_a_chat_neither_adds_to_it_nor_draws_on_it(scripted, handbook, kim):
    handbook.ask(ALLERGY, user=kim)
    handbook.memory.turn(kim, on=False)
    assert handbook.ask("I live in Narvik.", user=kim).answer == "Memory is turned off."
    assert "sesame" not in handbook.ask("What am I allergic to?", user=kim).answer
    assistant, model = scripted(Call("recall", {"query": "allergy"}), "NOT_FOUND")
    assistant.ask("What am I allergic to?", user=kim)
    assert "sesame" not in repr(model.requests)
    handbook.memory.turn(kim, on=True)
    assert "sesame" in handbook.ask("What am I allergic to?", user=kim).answer
    assert "Narvik" not in handbook.ask("Where do I live?", user=kim).answer


def test_the_owner_can_turn_learning_off_for_everyone(scripted, kim):
    assistant, _ = scripted(model="", learning="off")
    assistant.memory.add_fact(kim, ALLERGY)
    assert "does not learn" in assistant.ask("I live in Narvik.", user=kim).answer
    assert "Narvik" not in assistant.ask("Where do I live?", user=kim).answer
    assert listed(assistant.ask("What am I allergic to?", user=kim)) == [ALLERGY]


def test_a_temporary_chat_leaves_nothing(handbook, kim):
    handbook.ask(f"I live in Hammerfest. {LEAVE}", user=kim, temporary=True)
    assert b"Hammerfest" not in on_disk(handbook) and not handbook.memory.sessions(kim).sessions


@pytest.mark.parametrize("closing", ["", "NOT_FOUND", "Noted."])
@pytest.mark.parametrize(
    ("known", "said", "worded"),
    [
        ("My sister is called Ana.", "she moved to Porto", "My sister Ana lives in Porto."),
        ("I have a border collie called Rex.", "he hates thunder", "My border collie Rex hates thunder."),
        ("我女儿叫朵朵，在实验小学上学。", "她怕狗", "我女儿朵朵怕狗。"),
    ],
)
def test_the_remember_tool_may_draw_on_a_known_fact(scripted, kim, known, said, worded, closing):
    assistant, _ = scripted(Call("remember", {"text": worded}), closing)
    assistant.memory.add_fact(kim, known)
    reply = assistant.ask(said, user=kim)
    assert reply.status == "noted" and reply.answer.endswith(f"“{worded}”") and reply.answer.count("“") == 1
    assert listed(reply)[0] == worded
    assert [fact.text for fact in assistant.memory.facts(kim).facts] == [worded, known]


@pytest.mark.parametrize("said", ["vegan cheese on the pizza", "I'm vegetarian, so tofu tacos?"])
def test_a_models_talk_gets_no_line_that_nothing_was_found(scripted, kim, said):
    assistant, _ = scripted("Good choice!")
    assistant.memory.add_fact(kim, "I'm vegetarian.")
    answer = assistant.ask(said, user=kim).answer
    assert answer.removesuffix("\n\nI'll remember that: “I'm vegetarian.”") == "Good choice!"


@pytest.mark.parametrize("since", ["nothing", "removed", "local", "out of reach"])
def test_memorys_model_sees_a_cited_turn_while_its_document_may_be_shown(scripted, tmp_path, since):
    found = {"facts": [{"text": "I'm allergic to peanuts.", "quote": "yes, peanuts"}]}
    replies = ("The canteen serves satay on Fridays [1]. Any allergies?", "Noted.")
    assistant, model = scripted(*replies, otherwise=lambda _: json.dumps(found), home=tmp_path / "home")
    (menu := tmp_path / "docs" / "menu.md").parent.mkdir()
    menu.write_text("The canteen serves satay on Fridays.")
    assistant.ingest(menu.parent)
    ask = partial(assistant.ask, user="kim", session="s")
    assert ask("What does the canteen serve?").citations
    ask("yes, peanuts", where=Filter(("other",) if since == "out of reach" else None))
    if since == "removed":
        menu.rename(menu.with_name("hours.md")).write_text("Lunch is at noon.")
        assistant.ingest(menu.parent)
    if since == "local":
        assistant.collections.set("default", local=True)
    assistant.memory.finish("kim")
    shown = model.requests[-1]["messages"][1]["content"]
    assert "yes, peanuts" in shown and ("Any allergies?" in shown) == ("satay" in shown) == (
        since == "nothing"
    )
