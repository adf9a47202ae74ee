"""All that Wellread says in its own words, in English and Chinese."""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar

from wellread.core.text.language import is_chinese

# `chinese` or `english` during the turn of a user who has asked for that language.
LANGUAGE = ContextVar("language", default="")

_PHRASES = {
    "not found": ("I could not find that in the documents.", "文档中没有找到答案。"),
    "english only": (
        "This library is set up for English. Ask in English, "
        "or set WELLREAD_LANGUAGE=multilingual and ingest again.",
        "这个文档库只按英文建立了索引。请用英文提问，或设置 WELLREAD_LANGUAGE=multilingual 后重新导入。",
    ),
    "closest": (
        "I found no direct answer in the documents, but these are closest.",
        "文档中没有找到直接的答案，以下是最接近的内容。",
    ),
    "nearest": ("Closest passages:", "最接近的内容："),
    "not mentioned": ("The documents do not mention {}.", "文档中没有出现 {}。"),
    "needs a sum": (
        "That takes a calculation over many rows, which no quotation gives. A chat model can do it.",
        "这需要对多行数据进行计算，无法直接引用原文。配置对话模型后即可计算。",
    ),
    "older edition": ("An older edition, {} ({}), says: ", "较早的版本 {}（{}）写的是："),
    "approved": ("Approved by {} on {}", "由 {} 于 {} 审定"),
    "differs": ("{} differs: ", "{} 的说法不同："),
    "greeting": ("Ask me anything about your documents.", "关于你的文档，有问题尽管问我。"),
    "thanks": ("You're welcome.", "不客气。"),
    "nothing waits": ("All right. What would you like to know?", "好的。还想了解什么？"),
    "complaint": (
        "Sorry. Try other words, or name the document. A thumbs down records that the answer was wrong.",
        "抱歉。可以换个说法再问，或者指明文档。点“踩”可以记录这个回答有误。",
    ),
    "about": (
        "I'm Wellread. I answer questions from your documents, and show the words that each answer rests on. "
        "I can summarise a document, or list the documents that I have. I remember what you tell me about "
        "yourself, and forget it when you ask.",
        "我是 Wellread。我根据你的文档回答问题，并给出所依据的原文。我可以总结某份文档，或列出现有的文档。"
        "我会记住你告诉我的个人情况，也可以按你的要求忘掉。",
    ),
    "library": ("These are the documents that I have:\n{}", "我这里有这些文档：\n{}"),
    "no documents": ("There are no documents yet.", "目前还没有文档。"),
    "offer a person": (
        "Reply yes if you would like me to pass this to a person.",
        "如需转人工，请回复“是”。",
    ),
    "person hint": ("If you would like a person, say “talk to a person”.", "如需人工帮助，请说“转人工”。"),
    "no handoff": ("I cannot pass this chat to a person.", "本次对话无法转人工。"),
    "unverified": (" (unverified)", "（未核实）"),
    "source says": (" The source says: “{}” {}", "原文是：“{}” {}"),
    "mismatch": ("the model's answer did not match the evidence", "模型的回答与资料不符"),
    "mismatches": (
        "{} of the model's sentences did not match the evidence",
        "模型的回答中有 {} 句与资料不符",
    ),
    "no answer": ("the model gave no answer", "模型没有给出回答"),
    "asked again": ("the model asked a second question back", "模型再次反问，没有作答"),
    "withheld": (
        "The chat model's answer did not match the sources, so it is withheld.",
        "对话模型的回答与资料不符，因此未予显示。",
    ),
    "failed": ("{} did not succeed: {}", "{} 未成功：{}"),
    "down": ("The chat model could not answer, so none was used.", "对话模型未能作答，因此没有使用模型。"),
    "broke off": ("The answer broke off here.", "回答在此中断。"),
    "stopped": ("I stopped before an answer: {}.", "尚未得出答案就已停止：{}。"),
    "did": ("{}: {}", "{}：{}"),
    "approve": ("This needs your approval: {} {}", "此操作需要你批准：{} {}"),
    "rejected": ("{} was rejected, and did not run.", "{} 已被拒绝，没有执行。"),
    "handed off": (
        "I have passed this to a person. Their answer will appear in this conversation.",
        "已转交人工处理，答复会出现在本次对话中。",
    ),
    "which document": (
        "Which document do you mean? Ask again with its name.",
        "你指的是哪份文档？请带上文档名再问一次。",
    ),
    "read": ("This rests on {} of the {} passages.", "以上依据的是{}/{}个段落。"),
    "checked": ("Checked {} of {} documents; {} matched.", "已检查{}/{}份文档，其中{}份符合。"),
    "table": ("| Document | What it says |", "| 文档 | 相关内容 |"),
    "gaps": ("Could not find", "未能找到"),
    "gap": ("I could not find anything in the sources on: {}", "资料中未能找到相关内容：{}"),
    "sources": ("Sources", "来源"),
    "page": (", page {}", "，第{}页"),
    "remembered": ("I'll remember that: {}", "我记住了：{}"),
    "replaced": ("That replaces: {}", "这取代了之前的：{}"),
    "undone": ("I've taken that back: {}", "已撤销：{}"),
    "put back": ("This holds again: {}", "已恢复：{}"),
    "nothing to undo": (
        "Your last message changed no fact. To put an older one back, open your memory list.",
        "你的上一条消息没有改动我的记忆。如需恢复更早的内容，请打开记忆列表。",
    ),
    "needs a model": (
        "With no chat model, I quote documents as they are written, so this will apply once one is set.",
        "目前没有对话模型，我只能照原文引用文档，配置模型后这条要求才会生效。",
    ),
    "only my phrases": (
        "With no chat model, quotations stay in their document's language.",
        "目前没有对话模型，引用的内容仍保持文档原有的语言。",
    ),
    "memory off": ("Memory is turned off.", "记忆功能已关闭。"),
    "not learning": ("This server does not learn from chats.", "此服务器不会从对话中学习。"),
    "would forget": ("This would be erased for good:\n{}", "以下内容将被永久删除：\n{}"),
    "chats": (
        "all your chats ({}), with their ratings and waiting actions",
        "你的全部对话（{}个），及其评价和待批准的操作",
    ),
    "more": ("… and {} more", "……另有{}条"),
    "confirm": ("Shall I erase it? Reply yes or no.", "要删除吗？请回复“是”或“否”。"),
    "plain yes": ("Only a plain yes erases anything.", "只有明确回复“是”，我才会删除。"),
    "kept": ("Nothing was erased.", "没有删除任何内容。"),
    "forgot": ("I've forgotten it.", "已经忘掉了。"),
    "forgot all": ("I've forgotten everything about you.", "我已经忘掉了关于你的一切。"),
    "nothing to forget": (
        "I found nothing remembered about that. To see what I keep, ask “What do you know about me?”",
        "我没有找到这方面的记忆。想看看我记了什么，可以问“你记得我哪些事？”",
    ),
    "forget hint": (
        "If you meant that I should forget something, say “forget” and what it is.",
        "如果你是想让我忘掉某件事，请说“忘掉”加上那件事。",
    ),
    "no user": (
        "I remember nothing in this chat, because it is temporary or has no user.",
        "本次对话是临时对话或没有用户身份，我不会记住任何内容。",
    ),
    "not told": (
        "You haven't told me that, and I could not find it in the documents.",
        "你没有告诉过我，文档中也没有找到。",
    ),
    "passing": (
        "Noted. You can ask me about it later. To make it a lasting fact, start with “Remember that”.",
        "好的，之后可以问我。如果要我长期记住，请以“记住”开头。",
    ),
    "not kept": (
        "I found nothing on that in the documents. To have me keep it, start with “Remember that”.",
        "文档中没有找到相关内容。如果要我记下来，请以“记住”开头。",
    ),
    "secret": ("I don't keep passwords, keys or card numbers.", "我不会保存密码、密钥或卡号。"),
    "not theirs": ("I remember only what you tell me yourself.", "我只记住你本人告诉我的内容。"),
    "told": ("You told me: {}", "你告诉过我：{}"),
    "told, several": ("You told me, newest first:\n{}", "你告诉过我（由新到旧）：\n{}"),
    "told, unsure": (
        "I'm not sure. The closest that you told me:\n{}",
        "我不确定。你说过的话里最接近的是：\n{}",
    ),
    "told before, several": ("Earlier you told me:\n{}", "你之前告诉过我：\n{}"),
    "dated": ("“{}” ({})", "“{}”（{}）"),
    "told before": ("Earlier you told me: {}", "你之前告诉过我：{}"),
    "know": ("This is what you've told me:\n{}", "你告诉过我这些：\n{}"),
    "know more": ("There are {} more in your memory list.", "记忆列表里还有{}条。"),
    "know nothing": ("You haven't told me anything about yourself yet.", "你还没有告诉过我关于你的事。"),
    "you said": ("You said: {}", "你说的是：{}"),
    "i said": ("I said: {}", "我说的是：{}"),
    "talked": ("You asked or told me:\n{}", "你问过或说过：\n{}"),
    "no earlier": ("There is no earlier message.", "之前没有消息。"),
}
_MOST_QUOTED = 10


def phrase(name: str, like: str, *fillings: object) -> str:
    """The phrase in the user's chosen language, or else in that of the text `like`."""
    return _PHRASES[name][_in_chinese(like)].format(*fillings)


def quoting(name: str, like: str, texts: Sequence[str]) -> str:
    """The phrase with the texts in quotation marks, or nothing if there are none."""
    quoted = [f"“{text}”" for text in texts[:_MOST_QUOTED]] + ["…"] * (len(texts) > _MOST_QUOTED)
    return phrase(name, like, joined(like, quoted)) if texts else ""


def listing(name: str, like: str, texts: Iterable[str]) -> str:
    return phrase(name, like, "\n".join("- " + " ".join(text.split()) for text in texts))


def joined(like: str, sentences: Iterable[str]) -> str:
    return ("" if _in_chinese(like) else " ").join(filter(None, sentences))


def _in_chinese(like: str) -> bool:
    return LANGUAGE.get() == "chinese" if LANGUAGE.get() else is_chinese(like)
