//! Keys, signatures and serial numbers.

use crate::sandbox::Sandbox;
use crate::sandbox::zoo::ZOO;
use scorelet_formats::envelope;
use scorelet_runtime::{Model, OpenError};
use scorelet_trainer::PrivateKey;

#[test]
fn only_a_trusted_and_recent_signature_opens() {
    let key = PrivateKey::generate();
    let stranger = PrivateKey::generate();
    let model = Model::open(&ZOO[0].file).unwrap();
    let signed = key.sign(&model, 7);
    let trusted = [PrivateKey::generate().public().0, key.public().0];
    let open = |file: &[u8], lowest| {
        Model::open_signed(file, &trusted, lowest)
            .map(|(model, serial)| (model.fingerprint(), serial))
    };
    assert_eq!(open(&signed, 7), Ok((model.fingerprint(), 7)));
    assert_eq!(open(&signed, 8), Err(OpenError::Outdated(7)));
    assert_eq!(open(&ZOO[0].file, 0), Err(OpenError::Unsigned));
    assert_eq!(open(&stranger.sign(&model, 9), 0), Err(OpenError::WrongSignature));
    assert_eq!(
        open(&signed[..signed.len() - envelope::TRAILER_BYTES], 0),
        Err(OpenError::Truncated)
    );
    assert_eq!(key.sign(&Model::open(&stranger.sign(&model, 1)).unwrap(), 7), signed);

    // Repairing the checksum hides no change, to the serial number or to anything else.
    for offset in
        (envelope::BYTES..signed.len()).step_by(11).chain([signed.len() - envelope::TRAILER_BYTES])
    {
        let mut forged = signed.clone();
        forged[offset] ^= 8;
        envelope::seal(&mut forged, true);
        assert_eq!(open(&forged, 0), Err(OpenError::WrongSignature), "byte {offset}");
    }
}

#[test]
fn the_commands_sign_and_verify() {
    let sandbox = Sandbox::with("m.slm", &ZOO[0].file);
    sandbox.ok("scorelet keygen -o fleet; scorelet keygen -o other; scorelet sign m.slm --key fleet --serial 5 -o s.slm");
    let verified = sandbox.json("scorelet verify s.slm --key fleet.pub --min-serial 5");
    assert_eq!(
        (&verified["serial"], &verified["fingerprint"]),
        (&5.into(), &sandbox.json("scorelet inspect m.slm")["fingerprint"])
    );
    sandbox.fails(
        "scorelet verify s.slm --key fleet.pub --min-serial 6",
        &["serial number, 5, is too low"],
    );
    sandbox.fails("scorelet verify s.slm --key other.pub", &["not from a trusted key"]);
    sandbox.fails("scorelet verify m.slm --key fleet.pub", &["not signed"]);
    sandbox.fails("scorelet sign m.slm --key fleet.pub -o t.slm", &["it is a public key"]);
    sandbox.fails("scorelet export m.slm --to c --key fleet -o m.h", &["it is a private key"]);
}

#[test]
fn a_private_key_is_its_owners_alone_and_is_never_overwritten() {
    let sandbox = Sandbox::with("m.slm", &ZOO[0].file);
    assert!(
        sandbox.ok("umask 0; scorelet keygen -o fleet >log; ls -l fleet").starts_with("-rw-------")
    );
    let key = sandbox.read("fleet");
    sandbox.fails("rm fleet.pub; scorelet keygen -o fleet", &["never overwritten"]);
    sandbox.fails("scorelet export m.slm --to c -o fleet", &["never overwritten"]);
    assert_eq!(sandbox.read("fleet"), key);
}
