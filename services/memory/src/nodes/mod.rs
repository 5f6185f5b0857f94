pub mod recall;
pub mod remember;
