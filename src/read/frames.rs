//! Data frames, as Arrow struct arrays. A nested field is a column with a dotted name.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::account::Account;
use super::cells::{Cells, are_integers, speller};
use super::clicks::{CLICKS_PER_CHECK, Clicks};
use super::escapes::Escapes;
use super::formats::{Listed, Parsed};
use super::names::{is_known, list_of_pages, normalised};
use super::options::Options;
use super::plan::{Columns, Mark, Plan};
use super::rules::Rules;
use super::sifter::{Memo, Sifter};
use crate::arrow::lists::{append_lists, is_list};
use crate::cancel::Cancel;
use crate::error::{Error, Result};

const SLICE_ROWS: usize = 1 << 15;
const SAMPLE_ROWS: usize = 1000;
/// The parameters of GA4's events that are worth a column without being asked for.
const PARAMETERS: [&str; 2] = ["page_location", "ga_session_id"];

/// Some rows of a frame, to be parsed on any thread.
pub struct Slice {
    frame: Arc<Frame>,
    rows: ArrayRef,
    first_row: usize,
}

struct Frame {
    name: Arc<str>,
    columns: Vec<Column>,
    content: Content,
}

enum Content {
    Clicks(Box<Plan>),
    Sessions { column: usize },
}

struct Column {
    name: String,
    /// The fields to go through, from the frame down.
    path: Vec<usize>,
    data_type: DataType,
    /// The key to look up, if the field is a list of keys and values.
    parameter: Option<String>,
}

pub fn slices(
    name: &str,
    chunks: impl Iterator<Item = Result<ArrayRef>>,
    options: &Options,
) -> impl Iterator<Item = Result<Slice>> {
    slices_like(name, None, chunks, options)
}

/// Chooses the columns by `head`, if these chunks come from the middle of a frame that it begins.
pub fn slices_like(
    name: &str,
    head: Option<ArrayRef>,
    chunks: impl Iterator<Item = Result<ArrayRef>>,
    options: &Options,
) -> impl Iterator<Item = Result<Slice>> {
    let (mut frame, mut rows_before) = (None, 0);
    let mut cut = move |chunk: ArrayRef| -> Result<Vec<Slice>> {
        let mut slices = Vec::new();
        for start in (0..chunk.len()).step_by(SLICE_ROWS) {
            let rows = chunk.slice(start, SLICE_ROWS.min(chunk.len() - start));
            let frame = match &frame {
                Some(frame) => frame,
                None => {
                    let head = head.as_ref().unwrap_or(&rows);
                    frame.insert(Arc::new(Frame::new(name, head, options)?))
                }
            };
            slices.push(Slice { frame: frame.clone(), rows, first_row: rows_before + start });
        }
        rows_before += chunk.len();
        Ok(slices)
    };
    chunks.flat_map(move |chunk| match chunk.and_then(&mut cut) {
        Ok(slices) => slices.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error.prefixed(name))],
    })
}

impl Frame {
    fn new(name: &str, rows: &ArrayRef, options: &Options) -> Result<Self> {
        let mut columns = Vec::new();
        list_columns(rows.data_type(), "", &[], options, &mut columns);
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let keys: Vec<String> = names.iter().map(|name| normalised(name)).collect();
        let are_lists: Vec<bool> =
            columns.iter().map(|column| is_list(&column.data_type)).collect();
        let content = match list_of_pages(&keys, &are_lists, options.page.as_deref()) {
            Some(column) => Content::Sessions { column },
            None => {
                let first = rows.slice(0, rows.len().min(SAMPLE_ROWS));
                let sampled = |column: &Column| {
                    is_wanted(&column.name, options).then(|| column.cells(&first).ok())?
                };
                let cells: Vec<Option<Cells>> = columns.iter().map(sampled).collect();
                let row = |row| {
                    cells
                        .iter()
                        .map(|cells| cells.as_ref().map_or(&b""[..], |cells| cells.get(row)))
                        .collect()
                };
                let sample: Vec<Vec<&[u8]>> = (0..first.len()).map(row).collect();
                let mut plan = Plan::new(
                    &Columns { names: &names, sample: Some(&sample), escapes: Escapes::None },
                    options,
                )?;
                plan.pages_are_integers = are_integers(&columns[plan.page].data_type);
                Content::Clicks(plan.into())
            }
        };
        Ok(Self { name: name.into(), columns, content })
    }
}

/// Whether a column of this name could be read.
pub fn is_wanted(name: &str, options: &Options) -> bool {
    is_known(name) || options.columns().any(|given| normalised(given) == normalised(name))
}

fn list_columns(
    data_type: &DataType,
    name: &str,
    path: &[usize],
    options: &Options,
    columns: &mut Vec<Column>,
) {
    let within =
        |child: &str| if name.is_empty() { child.into() } else { format!("{name}.{child}") };
    match data_type {
        DataType::Struct(fields) => {
            for (index, field) in fields.iter().enumerate() {
                list_columns(
                    field.data_type(),
                    &within(field.name()),
                    &[path, &[index]].concat(),
                    options,
                    columns,
                );
            }
        }
        DataType::List(item) | DataType::LargeList(item) if is_parameter(item.data_type()) => {
            let given =
                options.columns().filter_map(|given| given.strip_prefix(name)?.strip_prefix('.'));
            let usual = PARAMETERS.into_iter().filter(|_| name == "event_params");
            columns.extend(given.chain(usual).map(|key| Column {
                name: within(key),
                path: path.to_vec(),
                data_type: DataType::Utf8,
                parameter: Some(key.into()),
            }));
        }
        _ => columns.push(Column {
            name: name.into(),
            path: path.to_vec(),
            data_type: data_type.clone(),
            parameter: None,
        }),
    }
}

fn is_parameter(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Struct(fields) if fields.iter().map(|field| field.name()).eq(["key", "value"]))
}

impl Column {
    fn array<'a>(&self, rows: &'a ArrayRef) -> &'a ArrayRef {
        self.path.iter().fold(rows, |array, &field| array.as_struct().column(field))
    }

    fn cells(&self, rows: &ArrayRef) -> Result<Cells> {
        let mut cells = Cells::default();
        let outcome = match &self.parameter {
            None => cells.extend(self.array(rows)),
            Some(key) => look_up(self.array(rows), key, &mut cells),
        };
        outcome.map_err(|error| error.prefixed(format_args!("the column {:?}", self.name)))?;
        Ok(cells)
    }

    /// A float holds only so many digits, so long ids that were loaded as floats have run together.
    fn check_ids(&self, ids: &Cells) -> Result<()> {
        let digits = match self.data_type {
            DataType::Float32 => f32::DIGITS,
            DataType::Float64 => f64::DIGITS,
            _ => return Ok(()),
        };
        if (0..ids.len()).all(|row| ids.get(row).len() <= digits as usize + 1) {
            return Ok(());
        }
        let why = "holds ids as floats, which have lost digits; load it as text";
        Err(Error::Data(format!("the column {:?} {why}", self.name)))
    }
}

/// Adds each row's value for a key. GA4 has a field for each type of value, and fills one.
fn look_up(lists: &ArrayRef, key: &str, cells: &mut Cells) -> Result<()> {
    let (offsets, entries): (Vec<usize>, _) = match lists.as_list_opt::<i32>() {
        Some(lists) => (lists.offsets().iter().map(|&at| at as usize).collect(), lists.values()),
        None => {
            let lists = lists.as_list::<i64>();
            (lists.offsets().iter().map(|&at| at as usize).collect(), lists.values())
        }
    };
    let (spell_key, values) =
        (speller(entries.as_struct().column(0))?, entries.as_struct().column(1));
    let fields =
        values.as_struct_opt().map_or(std::slice::from_ref(values), |values| values.columns());
    let spellers: Vec<_> = fields.iter().map(|field| speller(field)).collect::<Result<_>>()?;
    let mut name = Vec::new();
    for ends in offsets.windows(2) {
        let found = (ends[0]..ends[1]).find(|&entry| {
            name.clear();
            spell_key(entry, &mut name);
            name == key.as_bytes()
        });
        cells.push(|text| {
            found.into_iter().for_each(|entry| spellers.iter().for_each(|spell| spell(entry, text)))
        });
    }
    Ok(())
}

impl Slice {
    pub fn name(&self) -> &Arc<str> {
        &self.frame.name
    }

    pub fn plan(&self) -> Option<&Plan> {
        if let Content::Clicks(plan) = &self.frame.content { Some(plan) } else { None }
    }

    pub fn parse(&self, rules: &Rules, memo: &mut Memo) -> Result<Parsed> {
        let Frame { name, columns, content } = &*self.frame;
        let named = |error: Error| error.prefixed(name);
        match content {
            &Content::Sessions { column } => {
                let mut listed =
                    Listed { account: Account::of_kept(self.rows.len()), ..Listed::default() };
                append_lists(
                    &mut listed.sessions,
                    columns[column].array(&self.rows),
                    self.first_row,
                )
                .map_err(named)?;
                Ok(Parsed::Sessions(listed))
            }
            Content::Clicks(plan) => {
                let read = |at: usize| {
                    let cells = columns[at].cells(&self.rows).map_err(named)?;
                    if plan.session == Some(at) || plan.visitor.contains(&Mark::Id(at)) {
                        columns[at].check_ids(&cells).map_err(named)?;
                    }
                    Ok((at, cells))
                };
                let cells: Vec<_> = plan.used().into_iter().map(read).collect::<Result<_>>()?;
                let place = |row| format!("{name}, row {}", self.first_row + row);
                sift(&cells, plan, rules, memo, &place, &Cancel::default()).map(Parsed::Clicks)
            }
        }
    }
}

/// The clicks in the plan's columns, which come in order, each with its number, and are as long.
pub fn sift(
    columns: &[(usize, Cells)],
    plan: &Plan,
    rules: &Rules,
    memo: &mut Memo,
    place: &dyn Fn(usize) -> String,
    cancel: &Cancel,
) -> Result<Clicks> {
    let mut sifter = Sifter::new(rules, plan, memo, place);
    let (width, rows) = columns.last().map_or((0, 0), |(at, cells)| (at + 1, cells.len()));
    let mut cells = vec![&b""[..]; width];
    for row in 0..rows {
        if row % CLICKS_PER_CHECK == 0 {
            cancel.check()?;
        }
        columns.iter().for_each(|(at, column)| cells[*at] = column.get(row));
        sifter.row(&cells, row)?;
    }
    Ok(sifter.finish())
}
