"""Penn trees to CCGbank-style derivations, after Hockenmaier and Steedman (2007)."""
