"""All that is drawn: overlays, charts and the report."""
