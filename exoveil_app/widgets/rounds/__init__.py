"""The rounds page's parts."""
