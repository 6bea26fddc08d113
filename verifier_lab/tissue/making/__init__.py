"""Making the synthetic slides and fitting the classifier. Nothing here is needed to follow a run."""
