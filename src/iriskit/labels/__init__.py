"""Make several people's labels agree: voting, and aligning the widths of their lash strokes."""
