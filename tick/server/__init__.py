"""The HTTP interface and the widget."""
