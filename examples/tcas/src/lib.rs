//! The advisory logic of a traffic collision avoidance system, after the Siemens test subject `tcas`.
//!
//! Five safety properties are attached to [`advise`]. The logic really does break the last four, so the report lists
//! violations although every test passes.

/// What the two aircraft report. A flag is true when it is not 0.
#[derive(Clone, Copy, Debug, gbt::State)]
pub struct Encounter {
    /// The present vertical distance, in feet.
    pub separation: i32,
    /// A flag: the track is trusted.
    pub high_confidence: i32,
    /// A flag: two of the last three reports were valid.
    pub reports_valid: i32,
    /// Our altitude.
    pub own_altitude: i32,
    /// Our rate of climb.
    pub own_rate: i32,
    /// The intruder's altitude.
    pub other_altitude: i32,
    /// The band of altitude, from 0 to 3.
    pub layer: i32,
    /// The distance expected after a climb.
    pub up_separation: i32,
    /// The distance expected after a descent.
    pub down_separation: i32,
    /// 0 if the intruder has stated no intent.
    pub other_intent: i32,
    /// 1 if the intruder carries the same system.
    pub other_capability: i32,
    /// A flag: we cannot climb well.
    pub climb_inhibit: i32,
}

/// No advice.
pub const UNRESOLVED: i32 = 0;
/// Climb.
pub const UP: i32 = 1;
/// Descend.
pub const DOWN: i32 = 2;

/// The least safe distance in each layer.
const THRESHOLDS: [i32; 4] = [400, 500, 640, 740];
const INHIBIT_BIAS: i32 = 100;
const WIDE_SEPARATION: i32 = 300;
const MAX_RATE: i32 = 600;
const MIN_SEPARATION: i32 = 600;

// The redundant terms are the subject's own, and matter to its structural coverage.
#[gbt::instrument]
#[allow(clippy::nonminimal_bool, clippy::overly_complex_bool_expr)]
impl Encounter {
    fn threshold(&self) -> i32 {
        THRESHOLDS[self.layer as usize]
    }

    fn biased_climb(&self) -> i32 {
        if self.climb_inhibit != 0 {
            self.up_separation.wrapping_add(INHIBIT_BIAS)
        } else {
            self.up_separation
        }
    }

    fn is_below(&self) -> bool {
        self.own_altitude < self.other_altitude
    }

    fn is_above(&self) -> bool {
        self.other_altitude < self.own_altitude
    }

    fn may_climb(&self) -> bool {
        if self.biased_climb() > self.down_separation {
            !self.is_below() || self.is_below() && !(self.down_separation >= self.threshold())
        } else {
            self.is_above() && self.separation >= WIDE_SEPARATION && self.up_separation >= self.threshold()
        }
    }

    fn may_descend(&self) -> bool {
        if self.biased_climb() > self.down_separation {
            self.is_below() && self.separation >= WIDE_SEPARATION && self.down_separation >= self.threshold()
        } else {
            !self.is_above() || self.is_above() && self.up_separation >= self.threshold()
        }
    }

    fn decide(&self) -> i32 {
        let enabled =
            self.high_confidence != 0 && self.own_rate <= MAX_RATE && self.separation > MIN_SEPARATION;
        let equipped = self.other_capability == 1;
        let no_intent = self.reports_valid != 0 && self.other_intent == 0;
        if !(enabled && (equipped && no_intent || !equipped)) {
            return UNRESOLVED;
        }
        let need_up = self.may_climb() && self.is_below();
        let need_down = self.may_descend() && self.is_above();
        if need_up && need_down {
            UNRESOLVED
        } else if need_up {
            UP
        } else if need_down {
            DOWN
        } else {
            UNRESOLVED
        }
    }
}

/// The advice for an encounter: [`UP`], [`DOWN`] or [`UNRESOLVED`].
#[gbt::instrument]
#[allow(clippy::nonminimal_bool, clippy::manual_range_contains)]
pub fn advise(encounter: &Encounter) -> i32 {
    gbt::assume!(encounter.layer >= 0 && encounter.layer <= 3);
    let advice = encounter.decide();

    // Each property says when the advice must not be to descend, and when it must not be to climb.
    let (up, down, t) =
        (encounter.up_separation, encounter.down_separation, THRESHOLDS[encounter.layer as usize]);
    let (own, other) = (encounter.own_altitude, encounter.other_altitude);
    gbt::property!(
        "P1",
        (!(up >= t && down < t) || advice != DOWN) && (!(up < t && down >= t) || advice != UP)
    );
    gbt::property!(
        "P2",
        (!(up < t && down < t && up > down) || advice != DOWN)
            && (!(up < t && down < t && up < down) || advice != UP)
    );
    gbt::property!(
        "P3",
        (!(up >= t && down >= t && own > other) || advice != DOWN)
            && (!(up >= t && down >= t && own < other) || advice != UP)
    );
    gbt::property!("P4", (!(own > other) || advice != DOWN) && (!(own < other) || advice != UP));
    gbt::property!("P5", (!(up > down) || advice != DOWN) && (!(up < down) || advice != UP));
    advice
}

#[cfg(test)]
mod tests {
    use super::*;

    /// We are below an intruder that has no such system, and a descent would leave too little room.
    const BELOW: Encounter = Encounter {
        separation: 700,
        high_confidence: 1,
        reports_valid: 1,
        own_altitude: 1_000,
        own_rate: 200,
        other_altitude: 1_700,
        layer: 1,
        up_separation: 600,
        down_separation: 300,
        other_intent: 0,
        other_capability: 2,
        climb_inhibit: 0,
    };

    /// We are above it, and there is room either way.
    const ABOVE: Encounter = Encounter { other_altitude: 300, down_separation: 800, ..BELOW };

    #[test]
    fn climbs_when_below_and_a_descent_is_too_close() {
        assert_eq!(advise(&BELOW), UP);
        assert_eq!(advise(&Encounter { down_separation: 499, ..BELOW }), UP);
        assert_eq!(advise(&Encounter { down_separation: 500, ..BELOW }), UNRESOLVED);
    }

    #[test]
    fn descends_when_above_and_a_climb_has_room() {
        assert_eq!(advise(&ABOVE), DOWN);
        assert_eq!(advise(&Encounter { up_separation: 500, ..ABOVE }), DOWN);
        assert_eq!(advise(&Encounter { up_separation: 499, ..ABOVE }), UNRESOLVED);
    }

    #[test]
    fn the_threshold_grows_with_the_layer() {
        let advice = [0, 1, 2, 3].map(|layer| advise(&Encounter { layer, ..ABOVE }));
        assert_eq!(advice, [DOWN, DOWN, UNRESOLVED, UNRESOLVED]);
    }

    #[test]
    fn an_inhibited_climb_is_biased() {
        let close = Encounter { up_separation: 250, ..BELOW };
        assert_eq!(advise(&close), UNRESOLVED);
        assert_eq!(advise(&Encounter { climb_inhibit: 1, ..close }), UP);
    }

    #[test]
    fn the_preferred_way_must_suit_our_position() {
        assert_eq!(advise(&Encounter { down_separation: 300, ..ABOVE }), UNRESOLVED);
        assert_eq!(advise(&Encounter { other_altitude: 1_000, ..BELOW }), UNRESOLVED);
    }

    #[test]
    fn it_is_silent_unless_enabled() {
        assert_eq!(advise(&Encounter { high_confidence: 0, ..BELOW }), UNRESOLVED);
        assert_eq!(advise(&Encounter { own_rate: 601, ..BELOW }), UNRESOLVED);
        assert_eq!(advise(&Encounter { separation: 600, ..BELOW }), UNRESOLVED);
    }

    #[test]
    fn an_equipped_intruder_must_have_stated_no_intent() {
        let equipped = Encounter { other_capability: 1, ..BELOW };
        assert_eq!(advise(&equipped), UP);
        assert_eq!(advise(&Encounter { other_intent: 1, ..equipped }), UNRESOLVED);
        assert_eq!(advise(&Encounter { reports_valid: 0, ..equipped }), UNRESOLVED);
    }
}
