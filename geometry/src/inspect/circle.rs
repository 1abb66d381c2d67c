//! Circles through points, as seen along an axis.

use glam::{DMat2, DVec2, DVec3};

/// The share of its radius by which a fitted circle may miss a point.
pub(super) const ROUNDNESS: f64 = 0.003;
/// Points in a row that suggest a circle, and how many such suggestions are followed up.
const SAMPLE: usize = 12;
const MOST_GUESSES: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Circle {
    pub center: DVec3,
    pub axis: DVec3,
    pub radius: f64,
    /// The greatest distance from one of its points.
    pub miss: f64,
}

impl Circle {
    /// The one circle through all the points, or else those through runs of them. Neighbours should come in turn.
    pub fn all_among(mut points: Vec<DVec3>, axis: DVec3, rounding: f64) -> Vec<Self> {
        if let Some(whole) = Self::fit(&points, axis).filter(|it| it.miss <= ROUNDNESS * it.radius + rounding) {
            return vec![whole];
        }
        let (mut found, mut start) = (Vec::new(), 0);
        let is_close = |circle: &Self| circle.miss <= 1e-6 * circle.radius + rounding;
        for _ in 0..MOST_GUESSES {
            let mut samples = points.get(start..).unwrap_or_default().chunks(SAMPLE);
            let Some(guess) = samples.find_map(|sample| {
                start += SAMPLE;
                Self::fit(sample, axis).filter(is_close)
            }) else {
                break;
            };
            // A short run places the far side only roughly, so the net is cast wide and then drawn in.
            let refit = |circle: Self, reach: &f64| {
                let reach = (reach * (circle.miss + rounding)).min(ROUNDNESS * circle.radius + rounding);
                Self::fit(&Vec::from_iter(points.iter().copied().filter(|it| circle.distance(*it) <= reach)), axis)
            };
            let Some(circle) = [100.0, 0.5, 1.0].iter().try_fold(guess, refit) else { continue };
            let is_left = |point: &DVec3| circle.distance(*point) > circle.miss + rounding;
            start = points.iter().take(start).filter(|point| is_left(point)).count();
            points.retain(is_left);
            found.push(circle);
        }
        found
    }

    /// By least squares on the squared distances.
    fn fit(points: &[DVec3], axis: DVec3) -> Option<Self> {
        let (mean, (x, y)) = (points.iter().sum::<DVec3>() / points.len() as f64, axis.any_orthonormal_pair());
        let flat = || points.iter().map(|point| DVec2::new(x.dot(point - mean), y.dot(point - mean)));
        let spread = flat().fold(DMat2::ZERO, |sum, it| sum + DMat2::from_cols(it * it.x, it * it.y));
        let center = spread.try_inverse()? * flat().map(|point| point * point.length_squared() / 2.0).sum::<DVec2>();
        let radius = flat().map(|point| point.distance(center)).sum::<f64>() / points.len() as f64;
        let miss = flat().map(|point| (point.distance(center) - radius).abs()).fold(0.0, f64::max);
        let center = mean + x * center.x + y * center.y;
        (points.len() >= 8 && radius.is_normal()).then_some(Self { center, axis, radius, miss })
    }

    /// From the axis to a point.
    pub fn spoke(&self, point: DVec3) -> DVec3 {
        (point - self.center).reject_from_normalized(self.axis)
    }

    fn distance(&self, point: DVec3) -> f64 {
        (self.spoke(point).length() - self.radius).abs()
    }
}
