"""Keep with each message what recall reads in its words."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("messages", sa.Column("features", sa.LargeBinary(), nullable=True))
