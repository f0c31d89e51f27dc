"""The least, the greatest and the sums of many distances."""

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import kernel


@kernel
def summarise(tile: Array, start: int, own: int, seen: Array) -> None:
    for q in range(len(tile)):
        least, most, total, squares = seen[q, 0], seen[q, 2], 0.0, 0.0
        for j in range(tile.shape[1]):
            distance = tile[q, j]
            if start + j != own + q:
                total += distance
                squares += distance * distance
                if distance < least:
                    least, seen[q, 1] = distance, start + j
                if distance > most:
                    most, seen[q, 3] = distance, start + j
        seen[q, 0], seen[q, 2] = least, most
        seen[q, 4] += total
        seen[q, 5] += squares
