"""The array object, and what it stands on: dtypes, layouts, queues and their pools."""
