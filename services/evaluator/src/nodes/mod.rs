pub mod check;
pub mod compare;
pub mod evaluate;
pub mod precheck;
pub mod review;
pub mod verify;
