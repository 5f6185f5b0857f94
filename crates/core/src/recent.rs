//! What was used last, kept within a number of bytes.

use std::{
    borrow::Borrow,
    hash::Hash,
    sync::{Mutex, MutexGuard, PoisonError},
};

use hashlink::LinkedHashMap;

/// About what an entry takes besides its value.
const ENTRY_BYTES: usize = 256;

pub struct Recent<K, V> {
    most_bytes: usize,
    kept: Mutex<Kept<K, V>>,
}

struct Kept<K, V> {
    /// The least recently used first, each with its size.
    entries: LinkedHashMap<K, (V, usize)>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Recent<K, V> {
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, kept: Mutex::new(Kept { entries: LinkedHashMap::new(), bytes: 0 }) }
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
        V: Clone,
    {
        self.kept().entries.to_back(key).map(|(value, _)| value.clone())
    }

    pub fn take<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let mut kept = self.kept();
        let (value, bytes) = kept.entries.remove(key)?;
        kept.bytes -= bytes;
        Some(value)
    }

    /// A value so large that it would push out most others is not kept.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        let (mut kept, bytes) = (self.kept(), bytes + ENTRY_BYTES);
        kept.bytes -= kept.entries.remove(&key).map_or(0, |(_, old)| old);
        if bytes > self.most_bytes / 2 {
            return;
        }
        kept.entries.insert(key, (value, bytes));
        kept.bytes += bytes;
        while kept.bytes > self.most_bytes
            && let Some((_, (_, oldest))) = kept.entries.pop_front()
        {
            kept.bytes -= oldest;
        }
    }

    fn kept(&self) -> MutexGuard<'_, Kept<K, V>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_first() {
        let recent = Recent::new(3 * ENTRY_BYTES);
        (1..=3).for_each(|key| recent.put(key, key * 10, 0));
        assert_eq!(recent.get(&1), Some(10));
        recent.put(4, 40, 0);
        assert_eq!([1, 2, 3, 4].map(|key| recent.get(&key)), [Some(10), None, Some(30), Some(40)]);
    }

    #[test]
    fn what_is_taken_or_replaced_gives_its_room_back() {
        let recent = Recent::new(2 * ENTRY_BYTES);
        recent.put(1, "old", 0);
        recent.put(1, "new", 0);
        recent.put(2, "taken", 0);
        assert_eq!([recent.take(&2), recent.take(&2)], [Some("taken"), None]);
        recent.put(3, "last", 0);
        assert_eq!([recent.get(&1), recent.get(&3)], [Some("new"), Some("last")]);
    }

    #[test]
    fn a_huge_value_pushes_out_only_the_one_it_replaces() {
        let recent = Recent::new(4 * ENTRY_BYTES);
        recent.put(1, "small", 0);
        recent.put(2, "small", 0);
        recent.put(2, "huge", 3 * ENTRY_BYTES);
        assert_eq!([recent.get(&1), recent.get(&2)], [Some("small"), None]);
    }
}
