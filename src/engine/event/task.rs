//! The task list that an agent keeps.

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Task {
    #[serde(skip)]
    pub id: String,
    pub title: String,
    pub status: String,
}

#[derive(Clone, Debug)]
pub enum TaskChange {
    ReplaceAll(Vec<Task>),
    Create(Task),
    /// Empty fields stay as they were.
    Update(Task),
}

impl TaskChange {
    /// Leaves only the tasks that are still open.
    pub fn apply(self, tasks: &mut Vec<Task>) {
        match self {
            Self::ReplaceAll(all) => *tasks = all,
            Self::Create(task) => tasks.push(task),
            Self::Update(update) => {
                for task in tasks.iter_mut().filter(|task| task.id == update.id) {
                    for (field, value) in
                        [(&mut task.title, &update.title), (&mut task.status, &update.status)]
                    {
                        if !value.is_empty() {
                            field.clone_from(value);
                        }
                    }
                }
            }
        }
        tasks.retain(|task| task.status != "completed" && task.status != "deleted");
    }
}
