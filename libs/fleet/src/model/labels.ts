const OUR_LABEL = /^drover-([0-9a-z]+)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/;

/** The label on the marketplace: a second record of each launch, in case the log loses one. */
export const rentalLabel = (fleetId: string, uuid: string): string => `drover-${fleetId}-${uuid}`;

export function parseRentalLabel(label: string | null): { fleet_id: string; uuid: string } | null {
  const [, fleet_id, uuid] = OUR_LABEL.exec(label ?? '') ?? [];
  return fleet_id && uuid ? { fleet_id, uuid } : null;
}

/** The rental that a worker says it runs on: vast.ai calls its containers `C.<id>`. */
export function claimedVastId(label: string): number | null {
  const [, id] = /^C\.(\d{1,15})$/.exec(label) ?? [];
  return id ? Number(id) : null;
}
