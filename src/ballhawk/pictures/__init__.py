"""Pictures for people: detections, and what each method saw."""
