//! The task list that an agent keeps through Claude Code's task tools.

use serde_json::Value;

use super::tools::{ToolUse, text_of};
use crate::text::shown;

const TITLE_WIDTH: usize = 120;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Task {
    #[serde(skip)]
    id: String,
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
    pub fn of(tool: &ToolUse, result: Option<&str>) -> Option<Self> {
        let input = || serde_json::from_str::<Value>(tool.input?).ok();
        let task = |fields: &Value, title: &str| {
            let text = |name| {
                fields[name].as_str().map(|text| shown(text, TITLE_WIDTH)).unwrap_or_default()
            };
            Task {
                id: fields["taskId"].to_string().replace('"', ""),
                title: text(title),
                status: text("status"),
            }
        };
        match tool.name {
            "TodoWrite" => Some(Self::ReplaceAll(
                input()?["todos"].as_array()?.iter().map(|todo| task(todo, "content")).collect(),
            )),
            "TaskCreate" => {
                // The result reads "Task #3 created successfully".
                let id = text_of(result)
                    .split_once('#')?
                    .1
                    .chars()
                    .take_while(char::is_ascii_alphanumeric)
                    .collect();
                Some(Self::Create(Task {
                    id,
                    status: "pending".to_owned(),
                    ..task(&input()?, "subject")
                }))
            }
            "TaskUpdate" => Some(Self::Update(task(&input()?, "subject"))),
            _ => None,
        }
    }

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
