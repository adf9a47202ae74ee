"""A task assistant that recalls, in a new session, a preference from an earlier one."""

from tempfile import TemporaryDirectory

from wellread import Assistant

with TemporaryDirectory() as home, Assistant(home) as assistant:
    print(assistant.ask("I prefer meetings in the morning.", user="kim").answer)

    reply = assistant.ask("Add a task to book the design meeting by Wednesday, at a time I like.", user="kim")
    print(reply.answer)
    print("Remembered:", [fact.text for fact in reply.memories])
    print("Tasks:", [task.text for task in assistant.tasks.find("kim")])
