"""A rough index with one bit for each number of a vector, which FAISS scans at memory's speed.

A bit says whether the number lies above its mean. Four bits are one code of a product quantiser
whose centroids are simply all sixteen patterns of signs, so nothing has to be trained. Clusters
would not serve: a photo lies far from all text, and its matches are spread over many of them.
"""

import faiss
import numpy as np
import torch

from fusion.reports.arrays import Floats, Halves, Integers, Mask

BITS = 4
_SAMPLE = 2000
_CODED_AT_ONCE = 2048


class SignIndex:
    """The width of the vectors must be a multiple of `BITS`."""

    def __init__(self, vectors: Halves) -> None:
        count, width = vectors.shape
        rows = torch.from_numpy(vectors)
        sample = rows[:: max(1, count // _SAMPLE)].float()
        mean = sample.mean(0)
        spreads = (sample - mean).abs().mean(0).numpy().reshape(-1, 1, BITS)
        signs = 2 * (np.arange(2**BITS)[:, None] >> np.arange(BITS) & 1) - 1

        # One list holds everything: of FAISS's fast scans, only the IVF ones take a selector.
        self._list = faiss.IndexFlatIP(width)
        self._list.add(np.zeros((1, width), np.float32))
        plain = faiss.IndexIVFPQ(
            self._list, width, 1, width // BITS, BITS, faiss.METRIC_INNER_PRODUCT
        )
        plain.by_residual, plain.is_trained = False, True
        faiss.copy_array_to_vector((spreads * signs).astype(np.float32).ravel(), plain.pq.centroids)
        above = ((part > mean.half()).numpy() for part in rows.split(_CODED_AT_ONCE))
        codes = [np.packbits(part, axis=1, bitorder="little") for part in above]
        plain.add_sa_codes(np.concatenate(codes), np.arange(count))
        self._scan = faiss.IndexIVFPQFastScan(plain)

    def nearest(self, queries: Floats, share: float, allowed: Mask | None) -> Integers:
        """The allowed rows that seem to be in the best `share` for any query, rising."""
        size = self._scan.ntotal if allowed is None else np.count_nonzero(allowed)
        count, settings = max(1, round(share * size)), faiss.SearchParametersIVF()
        if allowed is not None:
            bits = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
            settings.sel = selector  # FAISS owns neither, so both need a name until the search ends
        _, rows = self._scan.search(queries, count, params=settings)
        rising = np.sort(rows[rows >= 0])
        return np.asarray(rising[np.diff(rising, prepend=-1) > 0])  # np.unique is far slower
