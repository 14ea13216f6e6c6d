//! Encrypts the blocks of secret files, with a key that lies outside the store.
//!
//! A block's nonce is its own keyed hash. So equal blocks are encrypted alike and stored once, while nobody
//! without the key can test a guess at a short secret.

use std::fs::{self, File};
use std::io::{self, Write};

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::{Store, damaged};
use crate::plumbing::{state, system};

const NONCE: usize = 24;

pub struct Key {
    /// Tells this key from one that has been lost.
    pub id: u32,
    for_nonces: [u8; 32],
    cipher: XChaCha20Poly1305,
}

fn keyed_hash(key: &[u8; 32], bytes: &[u8]) -> [u8; 32] {
    let hash = |mac: Hmac<Sha256>| mac.chain_update(bytes).finalize().into_bytes().into();
    // HMAC takes a key of any length.
    <Hmac<Sha256> as hmac::KeyInit>::new_from_slice(key).map(hash).unwrap_or_default()
}

impl Key {
    fn new(secret: &[u8; 32]) -> Self {
        Self {
            id: u32::from_le_bytes(keyed_hash(secret, b"id").first_chunk().copied().unwrap_or_default()),
            for_nonces: keyed_hash(secret, b"nonces"),
            cipher: XChaCha20Poly1305::new(&keyed_hash(secret, b"cipher").into()),
        }
    }

    pub fn encrypt(&self, block: &[u8]) -> io::Result<Vec<u8>> {
        let nonce: [u8; NONCE] =
            keyed_hash(&self.for_nonces, block).first_chunk().copied().unwrap_or_default();
        let encrypted = self.cipher.encrypt(&nonce.into(), block).map_err(|_| damaged())?;
        Ok([&nonce[..], &encrypted].concat())
    }

    pub fn decrypt(&self, stored: &[u8]) -> io::Result<Vec<u8>> {
        let (nonce, encrypted) = stored.split_first_chunk::<NONCE>().ok_or_else(damaged)?;
        self.cipher.decrypt(&(*nonce).into(), encrypted).map_err(|_| damaged())
    }
}

impl Store {
    fn key(&self) -> Option<&Key> {
        if self.key.get().is_none() {
            let secret = fs::read(&self.key_file).ok()?.try_into().ok()?;
            self.key.get_or_init(|| Key::new(&secret));
        }
        self.key.get()
    }

    pub fn key_id(&self) -> Option<u32> {
        self.key().map(|key| key.id)
    }

    /// The key with which something was encrypted.
    pub(super) fn key_with_id(&self, id: u32) -> io::Result<&Key> {
        self.key().filter(|key| key.id == id).ok_or_else(|| {
            io::Error::other(format!(
                "its copy is encrypted, and {} is not its key any more",
                self.key_file.display()
            ))
        })
    }

    /// The key for new secrets. It is made if there is none, or if its file is damaged.
    pub(super) fn current_key(&self) -> io::Result<&Key> {
        if let Some(key) = self.key() {
            return Ok(key);
        }
        let file = state::open(&self.key_file, File::options().read(true).write(true))?;
        state::wait_for(|| system::try_lock(&file))?;
        if self.key().is_none() {
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
            file.set_len(0)?;
            (&file).write_all(&secret)?;
            file.sync_all()?;
            self.key_file.parent().map_or(Ok(()), system::sync_folder)?;
        }
        self.key().ok_or_else(|| io::Error::other("the key for secrets cannot be read"))
    }
}
