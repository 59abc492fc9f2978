"""One speaker as a model that the hosts of Piper voices run."""
