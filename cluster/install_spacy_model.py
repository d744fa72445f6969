"""Install conda-forge's copy of spaCy's English model into the Python that runs this."""

from aphasia_dist.runtime.conda_forge import install_spacy_model

install_spacy_model()
