"""Takes stored data from any released format to the present one.

To change a table, a view or the Tracker's state, add a module here and put its migration last in MIGRATIONS. Never
reorder the list, or change a migration that has been released.
"""

from tingchao.storage.migrations import (
    m001_post_origins,
    m002_sign_outs,
    m003_tombstones,
    m004_lanes,
    m005_batch_columns,
    m006_source_positions,
    m007_stories,
    m008_story_labels,
    m009_sketches,
    m010_tone,
    m011_watching,
    m012_undoing_and_following,
)
from tingchao.storage.migrations.migration import Migration

MIGRATIONS: list[Migration] = [
    m001_post_origins.MIGRATION,
    m002_sign_outs.MIGRATION,
    m003_tombstones.MIGRATION,
    m004_lanes.MIGRATION,
    m005_batch_columns.MIGRATION,
    m006_source_positions.MIGRATION,
    m007_stories.MIGRATION,
    m008_story_labels.MIGRATION,
    m009_sketches.MIGRATION,
    m010_tone.MIGRATION,
    m011_watching.MIGRATION,
    m012_undoing_and_following.MIGRATION,
]
FORMAT_VERSION = MIGRATIONS[-1].format
