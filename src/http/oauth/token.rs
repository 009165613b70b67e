//! Exchanging a code or a refresh token for new tokens.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use serde_json::json;

use super::codes::Code;
use super::issuer::{Failure, Issuer, Parameters, bad, reply};
use crate::base::blocking::survive;
use crate::base::error::Result;
use crate::campaign::{ACCESS_SECONDS, Tokens};

pub async fn exchange(State(issuer): State<Arc<Issuer>>, request: Request) -> Result<Response, Failure> {
    let given = Parameters::of_form(request).await?;
    given.require_resource(&issuer.url)?;
    let grant = match given.get("grant_type") {
        "authorization_code" => for_code,
        "refresh_token" => for_refresh_token,
        _ => return Err(bad("unsupported_grant_type", "The grant type must be authorization_code or refresh_token.")),
    };
    let tokens = survive(move || grant(&issuer, &given)).await?;
    let tokens = tokens.ok_or_else(|| bad("invalid_grant", "It is wrong, used, expired or another client's."))?;
    let answer = json!({
        "access_token": tokens.access, "token_type": "Bearer", "expires_in": ACCESS_SECONDS, "refresh_token": tokens.refresh,
    });
    Ok(reply(StatusCode::OK, &answer))
}

fn for_code(issuer: &Issuer, given: &Parameters) -> Result<Option<Tokens>> {
    let campaign = &issuer.doors.campaign;
    let verifier = given.get("code_verifier");
    let spend = |code: &mut Code| {
        let consent = &code.consent;
        let is_its_client = consent.client == given.get("client_id")
            && ["", &consent.redirect].contains(&given.get("redirect_uri"))
            && (43..=128).contains(&verifier.len())
            && URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes())) == consent.challenge;
        // If its own client finds it spent, a thief may have been first.
        if std::mem::replace(&mut code.is_spent, true) {
            code.connection.filter(|_| is_its_client).map_or(Ok(()), |id| campaign.disconnect(id))?;
            return Ok(None);
        }
        if !is_its_client || issuer.doors.handle(consent.credential)?.is_none() {
            return Ok(None);
        }
        let tokens = campaign.connect(consent.credential, &consent.client, &issuer.url.resource())?;
        code.connection = Some(tokens.connection);
        Ok(Some(tokens))
    };
    issuer.codes.with(given.get("code"), spend).unwrap_or(Ok(None))
}

fn for_refresh_token(issuer: &Issuer, given: &Parameters) -> Result<Option<Tokens>> {
    let bound_to = (given.get("client_id"), &*issuer.url.resource());
    issuer
        .doors
        .campaign
        .refresh(given.get("refresh_token"), bound_to, |credential| Ok(issuer.doors.handle(credential)?.is_some()))
}
