pub mod recover;
pub mod route;
