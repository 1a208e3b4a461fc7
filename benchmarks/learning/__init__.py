"""Whether labels pay off: a survey with a new kind of false alarm, labelled and learnt."""
