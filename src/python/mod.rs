//! The extension module `navmine._core`.

mod allocator;
mod answer;
mod arrow;
mod distributed;
mod distributed_read;
mod errors;
mod flow;
mod forest;
mod input;
mod output;
mod pages;
mod query;
mod read;
mod scattered;
mod sessionizer;
mod sessions;
mod settings;
mod stream;
mod tkp;
mod update;
mod wap;
mod work;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    allocator::keep_freed_blocks();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("SNAPSHOT_MAGIC", crate::tkp::SNAPSHOT_MAGIC)?;
    module.add_class::<read::PyReader>()?;
    module.add_class::<read::PyRules>()?;
    module.add_class::<sessionizer::PySessionizer>()?;
    module.add_class::<sessions::PySessions>()?;
    module.add_class::<stream::PyStream>()?;
    module.add_class::<stream::PyFileLock>()?;
    module.add_class::<answer::PyAnswer>()?;
    module.add_class::<wap::PyWapTree>()?;
    module.add_function(wrap_pyfunction!(wap::frequent_patterns, module)?)?;
    module.add_class::<forest::PyForest>()?;
    module.add_function(wrap_pyfunction!(tkp::forward_paths, module)?)?;
    module.add_function(wrap_pyfunction!(tkp::top_paths, module)?)?;
    module.add_function(wrap_pyfunction!(flow::first_steps, module)?)?;
    module.add_function(wrap_pyfunction!(flow::page_counts, module)?)?;
    module.add_class::<distributed::PyPlan>()?;
    module.add_class::<distributed_read::PyPart>()?;
    module.add_class::<distributed_read::PySurvey>()?;
    Ok(())
}
