//! The kinds of effect that descriptors state.

/// What an action does to ids, and what doing it twice does.
#[derive(Clone, Copy)]
pub struct Effect {
    pub(super) identity: &'static str,
    pub(super) idempotence: &'static str,
    pub(super) destructive: bool,
}

impl Effect {
    pub const MAKES: Self = Self::new("new_id_or_target_keeps_id", "not_idempotent", true);
    pub const ADDS: Self = Self::new("new_ids", "not_idempotent", false);
    pub const RESHAPES: Self = Self::new("persistent_id_same", "not_idempotent", true);
    pub const COMBINES: Self = Self::new("target_keeps_id_tool_consumed", "not_idempotent", true);
    pub const CONSUMES: Self = Self::new("new_id_inputs_consumed", "not_idempotent", true);
    pub const GROUPS_INPUTS: Self = Self::new("new_id_inputs_reparented", "not_idempotent", true);
    pub const TOGGLES: Self = Self::new("persistent_id_same", "toggle_not_idempotent", false);
    pub const MOVES: Self = Self::new("persistent_id_same", "relative_guarded", false);
    pub const ASSIGNS: Self = Self::new("persistent_id_same", "absolute_replay_safe", false);
    pub const DELETES: Self = Self::new("persistent_id_consumed", "not_idempotent", true);
    pub const SETS_NAMED: Self = Self::new("name_identity", "name_upsert", false);
    pub const REMOVES_NAMED: Self = Self::new("name_identity", "not_idempotent", true);
    pub const ADDS_NAMED: Self = Self::new("name_identity", "not_idempotent", false);
    pub const LOOKS: Self = Self::new("none", "absolute_replay_safe", false);
    pub const REWINDS: Self = Self::new("earlier_ids_return", "absolute_replay_safe", true);
    pub const REBUILDS: Self = Self::new("persistent_id_same", "absolute_replay_safe", true);
    pub(super) const ANY: Self = Self::new("action_defined", "once_for_each_operation_id", true);
    pub(super) const READS: Self = Self::new("none", "read_only", false);
    pub(super) const WRITES_FILE: Self = Self::new("none", "conditional_overwrite", true);
    pub(super) const STEERS: Self = Self::new("none", "replay_safe", false);

    const fn new(identity: &'static str, idempotence: &'static str, destructive: bool) -> Self {
        Self { identity, idempotence, destructive }
    }
}
