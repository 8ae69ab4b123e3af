//! For what the client starts, which must not disturb a session: errors go to the error log.

use crate::store::Store;

pub fn exit_on_panic() {
    crate::system::signals::survive_file_size_limit();
    std::panic::set_hook(Box::new(|panic| {
        note_error(&format!("a bug, which is worth reporting: {panic}"));
        std::process::exit(0);
    }));
}

pub fn note_error(message: &str) {
    if let Ok(store) = Store::locate() {
        store.note_error(message);
    }
}
