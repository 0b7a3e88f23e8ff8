"""The stage store, and the stages of a run put in order."""
