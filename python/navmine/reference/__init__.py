"""Both miners in plain Python, to be read beside the papers and to check the Rust core against.

It takes the same arguments and gives the same rows, far more slowly. It is never a fallback.

| Module    | What it holds                                                     |
|-----------|-------------------------------------------------------------------|
| `answers` | Constraints, closed, maximal and top k                            |
| `paths`   | Forward paths, and the exact top-k paths                          |
| `dsm_tkp` | The TKP-forest and its maintenance, as published                  |
| `forest`  | `TKPForest`: that forest, or exact counts of a stream             |
| `history` | Which sessions a window or a half-life covers, and how heavily    |
| `flwap`   | The WAP-tree and FLWAP's pattern growth                           |

Hua-Fu Li and Suh-Yin Lee, "Mining Top-K Path Traversal Patterns over Streaming Web
Click-Sequences", 2009. Peiyi Tang, Markus Turkia and Kyle Gallivan, "Mining Web Access Patterns
with First-Occurrence Linked WAP-Trees", 2007.
"""

from navmine.reference.answers import Answer
from navmine.reference.flwap import WAPTree, frequent_patterns
from navmine.reference.forest import TKPForest
from navmine.reference.paths import forward_paths, top_paths

__all__ = ["Answer", "TKPForest", "WAPTree", "forward_paths", "frequent_patterns", "top_paths"]
