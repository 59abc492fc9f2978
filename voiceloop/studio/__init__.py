"""A local page on which a person records sentences, fits a voice to them and listens to it."""
