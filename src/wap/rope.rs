//! A list in pieces. It grows and is joined without being copied, so it is never held twice.

const PIECE_ITEMS: usize = 1 << 16;
/// A list this short is copied into another, so that pieces do not get ever more and smaller.
const FEW_ITEMS: usize = 1 << 10;

pub struct Rope<T> {
    earlier: Vec<Vec<T>>,
    earlier_items: usize,
    latest: Vec<T>,
}

impl<T> Default for Rope<T> {
    fn default() -> Self {
        Self { earlier: Vec::new(), earlier_items: 0, latest: Vec::new() }
    }
}

impl<T> Rope<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.earlier_items + self.latest.len()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.latest.len() >= PIECE_ITEMS {
            self.go_on_in(Vec::new());
        }
        self.latest.push(item);
    }

    /// The piece that ends with the last item.
    #[inline]
    pub fn end(&mut self) -> &mut Vec<T> {
        while self.latest.is_empty()
            && let Some(piece) = self.earlier.pop()
        {
            self.earlier_items -= piece.len();
            self.latest = piece;
        }
        &mut self.latest
    }

    pub fn append(&mut self, later: Self) {
        if later.len() <= FEW_ITEMS {
            later.into_pieces().flatten().for_each(|item| self.push(item));
        } else {
            later.into_pieces().for_each(|piece| self.go_on_in(piece));
        }
    }

    pub fn into_pieces(self) -> impl Iterator<Item = Vec<T>> {
        self.earlier.into_iter().chain([self.latest])
    }

    fn go_on_in(&mut self, piece: Vec<T>) {
        self.earlier_items += self.latest.len();
        self.earlier.push(std::mem::replace(&mut self.latest, piece));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_across_pieces() {
        let rope_of = |items: std::ops::Range<usize>| {
            let mut rope = Rope::default();
            items.for_each(|item| rope.push(item));
            rope
        };
        let (long, longer) = (PIECE_ITEMS + 1, 2 * PIECE_ITEMS + 2);
        let mut rope = rope_of(0..3);
        for items in [3..long, long..long, long..longer] {
            rope.append(rope_of(items));
        }
        assert_eq!([(); 2].map(|()| rope.end().pop()), [Some(longer - 1), Some(longer - 2)]);
        assert_eq!(rope.len(), longer - 2);
        assert!(rope.into_pieces().flatten().eq(0..longer - 2));
    }
}
