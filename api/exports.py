"""A user's export: their memory, and beside it their tasks, which memory knows nothing of."""

from dataclasses import dataclass

from sqlalchemy import select, update

from wellread.agent.builtin.tasks import Task, TaskList
from wellread.core.schema.tasks import task_lists, tasks
from wellread.memory.records import Export
from wellread.memory.times import seconds


@dataclass(frozen=True, slots=True)
class UserExport(Export):
    """`timezone` is empty unless the user set one."""

    tasks: tuple[Task, ...] = ()
    timezone: str = ""


def with_tasks(memory: Export, task_list: TaskList, user: str) -> UserExport:
    own = tuple(sorted(task_list.find(user, "all"), key=lambda task: task.id))
    return UserExport(memory.facts, memory.messages, memory.format, own, _own_zone(task_list, user))


def add_tasks(saved: UserExport, task_list: TaskList, user: str) -> None:
    """Tasks get new ids, and keep their dates. Those that the user has, and a zone that they set, stay."""
    if saved.timezone and not _own_zone(task_list, user):
        task_list.set_zone(user, saved.timezone)
    held = task_list.find(user, "all")
    # A due time is written in the zone of the day when it was set, so it does not tell two tasks apart.
    known = {(task.text, task.created_at) for task in held}
    ids = {task.id for task in held}
    # Adding an open task again adds nothing, so finished ones go in before their open twins.
    for task in sorted(saved.tasks, key=lambda task: task.done_at is None):
        if (task.text, task.created_at) in known:
            continue
        times = {
            "created_at": seconds(task.created_at),
            "done_at": seconds(task.done_at) if task.done_at else None,
        }
        if (added := task_list.add(user, task.text, task.due or "")).id not in ids:
            with task_list.catalog.write() as connection:
                connection.execute(update(tasks).filter_by(user_id=user, id=added.id).values(times))


def _own_zone(task_list: TaskList, user: str) -> str:
    with task_list.catalog.read() as connection:
        return connection.scalar(select(task_lists.c.timezone).filter_by(user_id=user)) or ""
