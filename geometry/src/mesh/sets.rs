//! Disjoint sets.

/// A member's parent is never after it.
pub(crate) struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The first member of its set.
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    pub fn join(&mut self, one: u32, two: u32) {
        let (one, two) = (self.root(one), self.root(two));
        self.0[one.max(two) as usize] = one.min(two);
    }

    /// Each member's set, with the sets numbered in order of their first members.
    pub fn numbered(self) -> Vec<u32> {
        let (mut numbers, mut count) = (self.0, 0);
        for member in 0..numbers.len() {
            let parent = numbers[member] as usize;
            numbers[member] = if parent == member { count } else { numbers[parent] };
            count += u32::from(parent == member);
        }
        numbers
    }

    /// The members of each set, in order.
    pub fn members(self) -> Vec<Vec<u32>> {
        let mut sets: Vec<Vec<u32>> = Vec::new();
        for (member, set) in self.numbered().into_iter().enumerate() {
            if set as usize == sets.len() {
                sets.push(Vec::new());
            }
            sets[set as usize].push(member as u32);
        }
        sets
    }
}
