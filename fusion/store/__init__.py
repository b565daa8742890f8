"""What a library keeps on disk: reports, their files and vectors, and FAISS indexes."""
