//! Answers protocol requests, on any transport.
#![expect(deprecated, reason = "clients before protocol 2026-07-28 still use logging")]

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, CustomRequest, CustomResult,
    ErrorCode, GetPromptRequestParams, GetPromptResponse, Implementation, InitializeResult, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, MetaObject, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, SetLevelRequestParams,
};
use rmcp::{ErrorData, ServerHandler};

use super::context::Context;
use super::session::{Call, Session, reply};
use super::tool::{Offered, Tool};
use super::tools::play::DungeonMaster;
use super::{envelope, narration, prompts, resources, tools};
use crate::base::error::{Error, Result, refusal};

#[derive(Clone)]
pub struct Server(Arc<Session>);

impl Server {
    /// `can_push` says whether the transport carries messages that the client did not ask for.
    pub fn new(context: Context, can_push: bool) -> Self {
        Self(Arc::new(Session::new(context, can_push)))
    }

    fn for_players(&self) -> bool {
        self.0.context.campaign.is_for_players()
    }

    fn offers(&self, tool: &Offered) -> bool {
        tool.about.for_players || !self.for_players()
    }

    async fn run_tool(&self, request: CallToolRequestParams, call: Call) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::ALL.iter().find(|tool| tool.about.name == request.name) else {
            return Err(invalid(refusal!(
                "There is no tool \"{}\".",
                crate::model::text::clip(&request.name, 60),
                hint = "tools/list shows them."
            )));
        };
        if !self.offers(tool) {
            return Ok(reply(Err(refusal!(
                "{} is the game master's, and this connection is for players.",
                tool.about.name
            ))));
        }
        if tool.about.name == DungeonMaster::ABOUT.name
            && (narration::can_sample(&self.0, &call) || self.0.context.host.is_some())
        {
            return Ok(narration::play(&self.0, tool, request, call).await.unwrap_or_else(|error| reply(Err(error))));
        }
        let arguments = request.arguments.unwrap_or_default().into();
        Ok(reply(self.0.blocking(&call, move |context| tool.run(context, arguments)).await))
    }
}

fn protocol_error(error: Error, refused: fn(String) -> ErrorData) -> ErrorData {
    if error.is_refusal() { refused(error.to_string()) } else { ErrorData::internal_error(error.to_string(), None) }
}

fn invalid(error: Error) -> ErrorData {
    protocol_error(error, |message| ErrorData::invalid_params(message, None))
}

/// Every list is whole, so no cursor is ours.
fn first_page(request: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    match request.and_then(|request| request.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(invalid(refusal!(
            at = "cursor",
            "It is not one that this server gave out.",
            hint = "Ask again without it."
        ))),
        None => Ok(()),
    }
}

fn identity() -> Implementation {
    Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))
}

fn is_stateless(call: &Call) -> bool {
    call.protocol_version().is_some_and(|version| envelope::is_stateless(version.as_str()))
}

/// A protocol without a handshake has each result name its server.
fn sign(meta: &mut Option<MetaObject>) {
    meta.get_or_insert_default().insert("io.modelcontextprotocol/serverInfo".into(), serde_json::json!(identity()));
}

fn signed<T>(call: &Call, mut result: T, meta: fn(&mut T) -> &mut Option<MetaObject>) -> T {
    if is_stateless(call) {
        sign(meta(&mut result));
    }
    result
}

impl ServerHandler for Server {
    /// rmcp also sends a known method here, if its parameters do not fit.
    async fn on_custom_request(&self, request: CustomRequest, _: Call) -> Result<CustomResult, ErrorData> {
        const KNOWN: &str = "initialize ping tools/list tools/call prompts/list prompts/get completion/complete \
            resources/list resources/templates/list resources/read logging/setLevel server/discover";
        match KNOWN.split(' ').find(|method| *method == request.method) {
            Some(method) => {
                Err(invalid(refusal!("The params do not fit {method}: one is missing, or of the wrong type.")))
            }
            None => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None)),
        }
    }

    fn get_info(&self) -> InitializeResult {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_prompts()
            .enable_resources()
            .enable_completions()
            .enable_logging();
        InitializeResult::new(capabilities.build())
            .with_server_info(identity())
            .with_instructions(prompts::instructions(&self.0.context))
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, call: Call) -> Result<ListToolsResult, ErrorData> {
        first_page(page)?;
        let offered = tools::ALL.iter().filter(|tool| self.offers(tool));
        let listed = offered.filter_map(|tool| tool.listing(&self.0.context)).collect();
        Ok(signed(&call, ListToolsResult::with_all_items(listed), |own| &mut own.meta))
    }

    async fn call_tool(&self, request: CallToolRequestParams, call: Call) -> Result<CallToolResponse, ErrorData> {
        // A copy of the call would keep later ones waiting while a model narrates.
        let is_signed = is_stateless(&call);
        let mut response = self.run_tool(request, call).await?;
        match &mut response {
            CallToolResponse::Complete(result) if is_signed => sign(&mut result.meta),
            CallToolResponse::InputRequired(result) if is_signed => sign(&mut result.meta),
            _ => {}
        }
        Ok(response)
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Call) -> Result<(), ErrorData> {
        self.0.set_log_level(request.level);
        Ok(())
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        call: Call,
    ) -> Result<ListPromptsResult, ErrorData> {
        first_page(page)?;
        Ok(signed(&call, ListPromptsResult::with_all_items(prompts::list(self.for_players())), |own| &mut own.meta))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, call: Call) -> Result<GetPromptResponse, ErrorData> {
        self.0
            .blocking(&call, move |context| prompts::get(&context.campaign, &request))
            .await
            .map(|prompt| signed(&call, prompt, |own| &mut own.meta).into())
            .map_err(invalid)
    }

    async fn complete(&self, request: CompleteRequestParams, call: Call) -> Result<CompleteResult, ErrorData> {
        self.0
            .blocking(&call, move |context| prompts::complete(&context.campaign, &request))
            .await
            .map(|values| signed(&call, values, |own| &mut own.meta))
            .map_err(invalid)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        call: Call,
    ) -> Result<ListResourcesResult, ErrorData> {
        first_page(page)?;
        self.0
            .blocking(&call, |context| resources::list(&context.campaign))
            .await
            .map(|listed| signed(&call, ListResourcesResult::with_all_items(listed), |own| &mut own.meta))
            .map_err(invalid)
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        call: Call,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        first_page(page)?;
        Ok(signed(&call, ListResourceTemplatesResult::with_all_items(resources::templates()), |own| &mut own.meta))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        call: Call,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri.clone();
        let read = self.0.blocking(&call, move |context| resources::read(&context.campaign, &request.uri)).await;
        read.map(|resource| signed(&call, resource, |own| &mut own.meta).into()).map_err(|error| {
            let mut error = protocol_error(error, |message| ErrorData::resource_not_found(message, None));
            error.data = Some(serde_json::json!({"uri": uri}));
            error
        })
    }
}
