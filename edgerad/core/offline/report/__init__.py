"""One self-contained HTML file for an evaluation or a comparison, and what a task's figures share."""

from edgerad.core.offline.report.plots import (
    MOST_PANELS,
    Captioned,
    annotated_matrix,
    label,
    labels,
    line_plot,
)
