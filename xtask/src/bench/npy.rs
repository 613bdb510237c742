//! Reads the `.npy` files that `xtask/peers/peers data` writes.

use std::fs;
use std::path::{Path, PathBuf};

use nalgebra::DMatrix;

use crate::Result;

/// The folder of one workload's inputs. Arrays go by their file's name, without `.npy`.
pub struct Data {
    folder: PathBuf,
}

impl Data {
    /// Nothing is read until it is asked for.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// Where a file such as `data.csv` lies.
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }

    /// An array of any shape, with its first index running fastest.
    pub fn vector(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.read(name)?.1)
    }

    /// An array of labels or indices.
    pub fn indices(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.vector(name)?.into_iter().map(|index| index as usize).collect())
    }

    /// A matrix. A vector is one column, and the slices of a third dimension lie side by side.
    pub fn matrix(&self, name: &str) -> Result<DMatrix<f64>> {
        let (shape, values) = self.read(name)?;
        let rows = shape.first().copied().unwrap_or(1);
        Ok(DMatrix::from_vec(rows, shape.iter().skip(1).product(), values))
    }

    fn read(&self, name: &str) -> Result<(Vec<usize>, Vec<f64>)> {
        let path = self.path(&format!("{name}.npy"));
        let array = fs::read(&path).map_err(Into::into).and_then(|bytes| parse(&bytes));
        array.map_err(|error| format!("{}: {error}", path.display()).into())
    }
}

/// The shape and values of a version 1 file of little-endian, column-major `float64`.
fn parse(bytes: &[u8]) -> Result<(Vec<usize>, Vec<f64>)> {
    let rest = bytes.strip_prefix(b"\x93NUMPY\x01\x00").ok_or("this is no version 1 .npy file")?;
    let (header, body) = rest
        .split_first_chunk()
        .and_then(|(length, rest)| rest.split_at_checked(u16::from_le_bytes(*length).into()))
        .ok_or("the header is cut short")?;
    let header = str::from_utf8(header)?;
    let sizes = header.split(['(', ')']).nth(1).ok_or("the header gives no shape")?;
    let sizes = sizes.split(',').map(str::trim).filter(|size| !size.is_empty());
    let shape = sizes.map(str::parse).collect::<Result<Vec<usize>, _>>()?;

    let order_matters = shape.iter().filter(|&&size| size > 1).count() > 1;
    if !header.contains("'<f8'") || order_matters && !header.contains("'fortran_order': True") {
        return Err("the array is not little-endian float64 in column-major order".into());
    }
    if shape.iter().try_fold(8_usize, |bytes, &size| bytes.checked_mul(size)) != Some(body.len()) {
        return Err(format!("{} bytes do not fill the shape {shape:?}", body.len()).into());
    }
    Ok((shape, body.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()))
}

#[cfg(test)]
mod tests {
    use super::parse;

    fn file(kind: &str, fortran: &str, shape: &str, count: u8) -> Vec<u8> {
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        let mut bytes =
            [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes()].concat();
        bytes.extend((0..count).flat_map(|value| f64::from(value).to_le_bytes()));
        bytes
    }

    #[test]
    fn reads_vectors_and_column_major_matrices() {
        assert_eq!(parse(&file("<f8", "False", "(2,)", 2)).unwrap(), (vec![2], vec![0.0, 1.0]));
        assert_eq!(parse(&file("<f8", "False", "(3, 1)", 3)).unwrap().0, [3, 1]);
        assert_eq!(parse(&file("<f8", "True", "(3, 2)", 6)).unwrap().0, [3, 2]);
    }

    #[test]
    fn refuses_what_it_would_misread() {
        assert!(parse(&file("<f8", "False", "(3, 2)", 6)).is_err());
        assert!(parse(&file("<i8", "False", "(2,)", 2)).is_err());
        let whole = file("<f8", "True", "(3, 2)", 6);
        assert!((0..whole.len()).all(|length| parse(&whole[..length]).is_err()));
    }
}
