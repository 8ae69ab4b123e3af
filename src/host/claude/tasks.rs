//! The plan and the task list that an agent keeps through Claude Code's tools.

use serde_json::Value;

use crate::engine::event::{Task, TaskChange};
use crate::engine::text::shown;
use crate::host::json::text_of;
use crate::host::tools::ToolUse;

const TITLE_WIDTH: usize = 120;

/// The result has the plan with the person's edits, where the client records one.
pub fn agreed_plan(tool: &ToolUse, result: Option<&str>) -> Option<String> {
    if &*tool.name != "ExitPlanMode" {
        return None;
    }
    let result: Value = serde_json::from_str(result.unwrap_or_default()).unwrap_or_default();
    result["plan"].as_str().or(tool.input["plan"].as_str()).map(str::to_owned)
}

pub fn change(tool: &ToolUse, result: Option<&str>) -> Option<TaskChange> {
    let task = |fields: &Value, title: &str| {
        let text =
            |name| fields[name].as_str().map(|text| shown(text, TITLE_WIDTH)).unwrap_or_default();
        Task {
            id: fields["taskId"].to_string().replace('"', ""),
            title: text(title),
            status: text("status"),
        }
    };
    match &*tool.name {
        "TodoWrite" => Some(TaskChange::ReplaceAll(
            tool.input["todos"].as_array()?.iter().map(|todo| task(todo, "content")).collect(),
        )),
        "TaskCreate" => {
            // The result reads "Task #3 created successfully".
            let id = text_of(result)
                .split_once('#')?
                .1
                .chars()
                .take_while(char::is_ascii_alphanumeric)
                .collect();
            Some(TaskChange::Create(Task {
                id,
                status: "pending".to_owned(),
                ..task(&tool.input, "subject")
            }))
        }
        "TaskUpdate" => Some(TaskChange::Update(task(&tool.input, "subject"))),
        _ => None,
    }
}
