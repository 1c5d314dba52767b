//! JSON lines: logs and event tables. A nested key is a column with a dotted name.

use std::collections::HashMap;

use super::LineFormat;
use super::json_scanner::{Node, ROOT, Wanted, scan};
use crate::error::{Error, Result};
use crate::limits::{MAX_COLUMNS, MAX_JSON_DEPTH};
use crate::read::escapes::Escapes;
use crate::read::options::Options;
use crate::read::plan::{Columns, Plan};
use crate::read::scan::{lines, quoted};

const SAMPLE_ROWS: usize = 100;

/// Caddy logs other things in the same file, and only the headers that were sent, so its first
/// lines need not show these keys.
const CADDY: &str = r#"{"ts":0,"status":200,"request":{"remote_ip":"-","method":"GET","host":"-",
    "uri":"/","headers":{"User-Agent":"-","X-Forwarded-For":"-"}}}"#;

#[derive(Clone, Debug)]
pub struct Json {
    pub plan: Plan,
    /// For each node, the keys under it that lead to a used column. A column's number is its node.
    children: Vec<Vec<(Vec<u8>, Node)>>,
    used: Vec<Node>,
}

impl Json {
    /// Finds the columns in the first lines.
    pub fn new(text: &[u8], options: &Options) -> Result<Self> {
        let caddy = CADDY.replace('\n', "");
        let mut survey = Survey::default();
        let readable = lines(text).filter(|(_, line)| survey.add(line)).count();
        if let Some((_, line)) = lines(text).next().filter(|_| readable == 0) {
            return Err(Error::Data(format!("{} {}", quoted(line), complaint())));
        }
        if survey.is_from_caddy() {
            survey.add(caddy.as_bytes());
        }
        let names = survey.names();
        let columns =
            Columns { names: &names, sample: Some(&survey.sample), escapes: Escapes::Backslash };
        let plan = Plan::new(&columns, options)?;
        let used = plan.used();
        let mut children = vec![Vec::new(); names.len()];
        for mut node in used.iter().copied() {
            while node != ROOT {
                let Key { parent, name, .. } = survey.keys[node];
                if !children[parent].iter().any(|&(_, child)| child == node) {
                    children[parent].push((name.to_vec(), node));
                }
                node = parent;
            }
        }
        Ok(Self { plan, children, used })
    }
}

fn complaint() -> String {
    format!("is not one JSON object on one line, nested at most {MAX_JSON_DEPTH} deep")
}

impl LineFormat for Json {
    fn width(&self) -> usize {
        self.children.len()
    }

    #[inline]
    fn split<'a>(&self, line: &'a [u8], cells: &mut [&'a [u8]]) -> Option<()> {
        self.used.iter().for_each(|&column| cells[column] = b"");
        scan(line, &mut Picker { children: &self.children, cells })
    }

    fn complaint(&self) -> String {
        complaint()
    }
}

struct Picker<'p, 'a> {
    children: &'p [Vec<(Vec<u8>, Node)>],
    cells: &'p mut [&'a [u8]],
}

impl<'a> Wanted<'a> for Picker<'_, 'a> {
    #[inline]
    fn child(&mut self, parent: Node, key: &[u8]) -> Option<Node> {
        // Headers' names come in any letter case.
        let is_it = |name: &[u8]| {
            name.len() == key.len()
                && (name == key || parent != ROOT && name.eq_ignore_ascii_case(key))
        };
        self.children[parent].iter().find(|(name, _)| is_it(name)).map(|&(_, node)| node)
    }

    #[inline]
    fn found(&mut self, node: Node, value: &'a [u8]) {
        if self.cells[node].is_empty() {
            self.cells[node] = value;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Key<'a> {
    parent: Node,
    name: &'a [u8],
    /// How many of its values are in the sample.
    sampled: usize,
    has_children: bool,
}

/// All the keys of some lines, and the first values of each.
struct Survey<'a> {
    keys: Vec<Key<'a>>,
    nodes: HashMap<(Node, &'a [u8]), Node>,
    sample: Vec<Vec<&'a [u8]>>,
}

impl Default for Survey<'_> {
    fn default() -> Self {
        Self {
            keys: vec![Key::default()],
            nodes: HashMap::new(),
            sample: vec![Vec::new(); SAMPLE_ROWS],
        }
    }
}

impl<'a> Survey<'a> {
    fn add(&mut self, line: &'a [u8]) -> bool {
        scan(line, self).is_some()
    }

    fn is_from_caddy(&self) -> bool {
        ["level", "ts", "msg"].iter().all(|key| self.nodes.contains_key(&(ROOT, key.as_bytes())))
            && self.nodes.get(&(ROOT, &b"logger"[..])).is_some_and(|&logger| {
                let mut values = self.sample.iter().filter_map(|row| row.get(logger));
                values.any(|name| {
                    ["http", "tls", "admin"].iter().any(|start| name.starts_with(start.as_bytes()))
                })
            })
    }

    /// By node. One that holds only other keys is no column, and gets no name.
    fn names(&self) -> Vec<String> {
        let mut paths = vec![String::new()];
        for key in &self.keys[1..] {
            let name = Escapes::Backslash.undo(key.name);
            let name = String::from_utf8_lossy(&name);
            paths.push(if key.parent == ROOT {
                name.into()
            } else {
                format!("{}.{name}", paths[key.parent])
            });
        }
        let is_column = |key: &Key| key.sampled > 0 || !key.has_children;
        paths
            .into_iter()
            .zip(&self.keys)
            .map(|(path, key)| if is_column(key) { path } else { String::new() })
            .collect()
    }
}

impl<'a> Wanted<'a> for Survey<'a> {
    fn child(&mut self, parent: Node, name: &'a [u8]) -> Option<Node> {
        if let Some(&node) = self.nodes.get(&(parent, name)) {
            return Some(node);
        }
        // Where data serves as keys there is no end to them, nor to the length of their paths.
        if self.keys.len() >= MAX_COLUMNS || name.len() > 200 {
            return None;
        }
        self.keys[parent].has_children = true;
        self.nodes.insert((parent, name), self.keys.len());
        self.keys.push(Key { parent, name, ..Key::default() });
        Some(self.keys.len() - 1)
    }

    fn found(&mut self, node: Node, value: &'a [u8]) {
        if let Some(row) =
            self.sample.get_mut(self.keys[node].sampled).filter(|_| !value.is_empty())
        {
            row.resize(row.len().max(node + 1), b"");
            row[node] = value;
            self.keys[node].sampled += 1;
        }
    }
}
