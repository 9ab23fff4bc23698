-- Run once by a superuser, in the read model's database, with psql 15 or later.
\getenv projector_password POSTGRES_PASSWORD_PROJECTOR
\getenv gateway_password POSTGRES_PASSWORD_GATEWAY

CREATE ROLE drover_projector LOGIN PASSWORD :'projector_password';
CREATE ROLE drover_gateway LOGIN PASSWORD :'gateway_password';

GRANT CREATE ON SCHEMA public TO drover_projector;
ALTER DEFAULT PRIVILEGES FOR ROLE drover_projector GRANT SELECT ON TABLES TO drover_gateway;
