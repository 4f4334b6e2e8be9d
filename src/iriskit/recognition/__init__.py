"""From an iris to its template (iris code), and from templates to a match or a name."""
